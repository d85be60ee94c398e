"""The .cube format of colour tables, as Adobe and DaVinci Resolve define it."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from uie_lightning.errors import UserError
from uie_lightning.media.atomic import atomic_path

# The pixel pass stacks 256 slices of the table, and OpenCV addresses fewer than 32,767 rows.
MOST_POINTS = 127
DIGITS = 5
_MOST_BYTES = 120_000_000
_COMMENT = re.compile(r"#.*")
_KEYWORD = re.compile(r"^[ \t]*([A-Za-z]\w*)(.*)", re.MULTILINE)
_COUNTS = {"LUT_3D_SIZE": 1, "LUT_1D_SIZE": 1, "DOMAIN_MIN": 3, "DOMAIN_MAX": 3}
_COUNTS |= {"LUT_3D_INPUT_RANGE": 2, "LUT_1D_INPUT_RANGE": 2}
_LEVELS = np.linspace(0, 1, 65536)


@dataclass(frozen=True, eq=False)
class Table:
    colours: np.ndarray
    """N×N×N×3, indexed by blue, green and red, which is the order of the file."""
    positions: np.ndarray | None = None
    """65536×3: where each 16-bit level lies along its axis, from 0 to 1. None if the levels span it evenly."""


def lattice(points: int) -> np.ndarray:
    """The colours of a table that changes nothing."""
    return np.indices((points,) * 3)[::-1].transpose(1, 2, 3, 0) / (points - 1)


def write_cube(colours: np.ndarray, path: Path) -> None:
    with atomic_path(path) as partial:
        np.savetxt(partial, colours.reshape(-1, 3), f"%.{DIGITS}f", header=f"LUT_3D_SIZE {len(colours)}", comments="")


def read_cube(path: Path) -> Table:
    """A 3D table, a 1D table, or one of each, in which case the 1D table comes first."""
    if not path.is_file():
        raise UserError(f"{path}: no such file")
    if path.stat().st_size > _MOST_BYTES:
        raise UserError(f"{path}: above the limit of {_MOST_BYTES // 10**6} MB for a table")
    # Only titles and comments hold anything but ASCII.
    text = _COMMENT.sub("", path.read_text(encoding="utf-8-sig", errors="replace"))
    try:
        keywords = {name.upper(): rest for name, rest in _KEYWORD.findall(text) if name.upper() != "TITLE"}
        if not keywords.keys() & {"LUT_3D_SIZE", "LUT_1D_SIZE"}:
            raise ValueError("it gives no LUT_3D_SIZE")
        return _table({name: _setting(name, rest) for name, rest in keywords.items()}, _numbers(_KEYWORD.sub("", text)))
    except ValueError as error:
        raise UserError(f"{path}: not a .cube table that can be used: {str(error)[:120]}") from error


def _numbers(text: str) -> np.ndarray:
    numbers = np.array(text.split(), float)
    if not np.isfinite(numbers).all():
        raise ValueError("it holds values that are not finite")
    return numbers


def _setting(name: str, text: str) -> np.ndarray:
    if name not in _COUNTS:
        raise ValueError(f"{name} is not supported")
    if len(numbers := _numbers(text)) != _COUNTS[name]:
        raise ValueError(f"{name} takes {_COUNTS[name]} numbers, not {len(numbers)}")
    return numbers


def _table(settings: dict[str, np.ndarray], values: np.ndarray) -> Table:
    knots, points = (int(settings.get(f"LUT_{kind}_SIZE", [0])[0]) for kind in ("1D", "3D"))
    if points > MOST_POINTS:
        raise ValueError(f"its size of {points} is above the limit of {MOST_POINTS}")
    if 1 in (knots, points) or min(knots, points) < 0 or knots == points == 0:
        raise ValueError("its size must be 2 or more")
    if len(values) != 3 * (knots + points**3):
        raise ValueError(f"it holds {len(values):,} numbers where its size asks for {3 * (knots + points**3):,}")
    rows = values.reshape(-1, 3)
    colours = (rows[knots:].reshape(points, points, points, 3) if points else lattice(2)).astype(np.float32)
    if settings.keys() == {"LUT_3D_SIZE"}:
        return Table(colours)

    def within(levels: np.ndarray, kind: str, *, first: bool) -> np.ndarray:
        domain = (settings.get("DOMAIN_MIN", 0), settings.get("DOMAIN_MAX", 1)) if first else (0, 1)
        low, high = settings.get(f"LUT_{kind}_INPUT_RANGE", domain)
        if np.any(high <= low):
            raise ValueError("its range of inputs is empty")
        return ((levels - low) / (high - low)).clip(0, 1)

    levels = np.repeat(_LEVELS[:, None], 3, 1)
    if knots:
        pairs = zip(within(levels, "1D", first=True).T, rows[:knots].T, strict=True)
        levels = np.column_stack([np.interp(inputs, np.linspace(0, 1, knots), curve) for inputs, curve in pairs])
    return Table(colours, within(levels, "3D", first=not knots))
