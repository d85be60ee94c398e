"""What a user may set about a correction. Nothing heavy is imported, so `uie --help` can read the ranges."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from uie_lightning.enhance import DEFAULT_MODEL
from uie_lightning.errors import UserError

RANGES = {
    "strength": (0, 1),
    "exposure": (-3, 3),
    "contrast": (-1, 1),
    "saturation": (-1, 1),
    "warmth": (-1, 1),
    "tint": (-1, 1),
    "red": (0, 2),
}


@dataclass(frozen=True)
class White:
    """Something that should come out neutral, such as a slate."""

    region: tuple[float, ...]
    """x and y, or left, top, right and bottom, as shares of the upright picture from its top left corner."""
    picture: Path | None = None
    """The photo or clip that shows it. Without one, each picture is measured itself."""
    seconds: float | None = None
    """The time within a clip. Without one, the middle frame."""

    def __post_init__(self) -> None:
        if len(self.region) not in (2, 4) or not all(0 <= share <= 1 for share in self.region):
            raise UserError("white must be x,y or left,top,right,bottom, as shares of the picture such as 0.4,0.65")
        if self.region[0] > self.region[-2] or self.region[1] > self.region[-1]:
            raise UserError("white must give the left and top of its region before the right and bottom")
        if self.seconds is not None and not 0 <= self.seconds < float("inf"):
            raise UserError(f"the time of the white must be 0 seconds or more, not {self.seconds}")


@dataclass(frozen=True, kw_only=True)
class Controls:
    model: str = DEFAULT_MODEL
    lock: bool | tuple[Path, ...] = False
    """One look for the whole set, estimated from the set itself or from these pictures."""
    red: float = 1.0
    white: White | None = None
    warmth: float = 0.0
    tint: float = 0.0
    exposure: float = 0.0
    contrast: float = 0.0
    saturation: float = 0.0
    strength: float = 1.0

    def __post_init__(self) -> None:
        for name, (least, most) in RANGES.items():
            if not least <= (value := getattr(self, name)) <= most:
                raise UserError(f"{name} must be between {least} and {most}, not {value}")

    def adjustments(self) -> dict[str, float]:
        """The sliders that have been moved, apart from the strength."""
        moved = (name for name in RANGES if getattr(self, name) != DEFAULTS[name])
        return {name: getattr(self, name) for name in moved if name != "strength"}


DEFAULTS: dict[str, Any] = {field.name: field.default for field in fields(Controls)}


def parse_number(name: str, text: str) -> float:
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        raise UserError(f"{name} must be a number such as 0.5, not {text!r}") from None


def parse_white(region: str | None, picture: Path | None, seconds: float | None) -> White | None:
    if region is None:
        if picture is not None or seconds is not None:
            raise UserError("white's picture or time is given, but not white itself, such as 0.4,0.65")
        return None
    return White(tuple(parse_number("white", share) for share in region.replace(",", " ").split()), picture, seconds)
