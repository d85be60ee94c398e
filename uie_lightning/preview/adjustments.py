"""The page's changes to the sheet of controls: tried first, saved at once, and undone in order."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from uie_lightning.enhance import DEFAULT_MODEL
from uie_lightning.enhance.controls import DEFAULTS, RANGES, Controls, White
from uie_lightning.enhance.ledger import stamp
from uie_lightning.enhance.looks import Looks
from uie_lightning.enhance.plan import Job, pictures, sources
from uie_lightning.enhance.sheet import EVERYTHING, SHEET_NAME, Sheet, fold
from uie_lightning.enhance.sheet_file import read_sheet, save_sheet
from uie_lightning.errors import UserError
from uie_lightning.preview.dive import Dive
from uie_lightning.weights.graphs import SHIPPED

_CLASSICAL = ("fusion", "rghs", "udcp", "identity")
_UNDO_STEPS = 200
# The entry of every file in a locked selection lists these.
_MOST_REFERENCES = 12

Scope = Sequence[Job] | None
"""Some files, or None for the whole dive."""


class Adjustments:
    """One thread at a time may change it. Any may read `looks`."""

    def __init__(self, dive: Dive, *, device: str = "cpu", network: str | None = None) -> None:
        self._dive, self._path = dive, dive.output / SHEET_NAME
        self.looks = Looks(Sheet(), sources(dive.jobs), output=dive.output, device=device, network=network)
        self.models = dict.fromkeys([DEFAULT_MODEL, *sorted(file.stem for file in SHIPPED.glob("*.safetensors"))])
        self.models |= dict.fromkeys(_CLASSICAL)
        self._past: deque[Sheet] = deque(maxlen=_UNDO_STEPS)
        self._future: list[Sheet] = []
        self._gesture: object = None
        self._stamp: list[int] | None = None
        self._notes: list[str] = []
        self.follow_file()
        self._past.clear()

    def follow_file(self) -> None:
        """Take up what an editor or another page has saved, so that the next save does not undo it."""
        if (found := stamp(self._path) if self._path.is_file() else None) != self._stamp:
            sheet = read_sheet(self._path) if found else Sheet()
            self._remember(None)
            self._use(sheet)
            self._stamp = found

    def change(self, scope: Scope, values: Mapping[str, Any], *, gesture: object = None) -> None:
        """Changes in a row with the same `gesture` are one step to undo."""
        self.follow_file()
        covered = self._entries_in(scope)
        sheet = self.looks.sheet
        if scope is None and (own := sum(bool(sheet.entries[name].keys() & values) for name in covered if fold(name))):
            note = [f"This replaced {own} separate setting{'s' * (own != 1)} of {', '.join(values)}. Undo restores."]
        else:
            note = []
        sheet = sheet.reset(covered, *values)
        names = [EVERYTHING] if scope is None else covered
        for control, value in values.items():
            # A value that a file has anyway gets no entry, so the file goes on following its dive.
            differing = [name for name in names if getattr(sheet.controls(name), control) != value]
            sheet = sheet.set(differing, **{control: value})
        self.looks.with_sheet(sheet).of(self.files(scope)[0].name)
        self._commit(sheet, gesture)
        self._notes += note

    def reset(self, scope: Scope) -> None:
        self.follow_file()
        self._commit(self.looks.sheet.reset(self._entries_in(scope)), None)

    def travel(self, *, back: bool) -> None:
        """Undo or redo."""
        self.follow_file()
        source, other = (self._past, self._future) if back else (self._future, self._past)
        if source:
            self._save(source[-1])
            other.append(self.looks.sheet)
            self._use(source.pop())
            self._gesture = None

    def files(self, scope: Scope) -> list[Job]:
        if not (files := pictures(self._dive.tiles if scope is None else scope)):
            raise UserError("none of these files can be corrected")
        return files

    def lock_across(self, scope: Scope) -> bool | tuple[Path, ...]:
        """The value of `lock` that gives these files one look, estimated from themselves."""
        if scope is None:
            return True
        files = self.files(scope)
        count = min(len(files), _MOST_REFERENCES)
        return tuple(files[(2 * part + 1) * len(files) // (2 * count)].source for part in range(count))

    def describe(self) -> dict[str, Any]:
        """For the page. Files that share their controls share a place in `looks`, where the dive's come first."""
        sheet, names = self.looks.sheet, [job.name for job in self._dive.tiles]
        entries = set(map(fold, sheet.entries))
        own = [fold(name) in entries for name in names]
        nearest = [name if has_own else name.rpartition("/")[0] for name, has_own in zip(names, own, strict=True)]
        controls = {name: sheet.controls(name) for name in dict.fromkeys([EVERYTHING, *nearest])}
        places = {look: place for place, look in enumerate(dict.fromkeys(controls.values()))}
        locked = sum(controls[name].lock is True for name in nearest)
        notes, self._notes = self._notes, []
        return {
            "looks": [_plain(look, locked) for look in places],
            "lookOf": [places[controls[name]] for name in nearest],
            "own": [index for index, has_own in enumerate(own) if has_own],
            "models": list(self.models),
            "canUndo": bool(self._past),
            "canRedo": bool(self._future),
            "notes": notes,
        }

    def _entries_in(self, scope: Scope) -> list[str]:
        """Those for files that this run was not given are left alone."""
        if scope is not None:
            return [job.name for job in self.files(scope)]
        unused = set(self.looks.sheet.unused(self.looks.inputs))
        return [name for name in self.looks.sheet.entries if name not in unused]

    def _commit(self, sheet: Sheet, gesture: object) -> None:
        if sheet.entries != self.looks.sheet.entries:
            self._save(sheet)
            self._remember(gesture)
            self._use(sheet)

    def _remember(self, gesture: object) -> None:
        if gesture is None or gesture != self._gesture:
            self._past.append(self.looks.sheet)
        self._gesture = gesture
        self._future.clear()

    def _use(self, sheet: Sheet) -> None:
        self.looks = self.looks.with_sheet(sheet)
        self.models |= dict.fromkeys(values["model"] for values in sheet.entries.values() if "model" in values)

    def _save(self, sheet: Sheet) -> None:
        if note := save_sheet(sheet, self._path):
            self._notes.append(note)
        self._stamp = stamp(self._path)


def with_sliders(looks: Looks, name: str, sliders: Mapping[str, float]) -> Looks:
    """For a slider that is still moving. Nothing is saved."""
    controls = looks.sheet.controls(name)
    return looks if replace(controls, **sliders) == controls else looks.with_sheet(looks.sheet.set([name], **sliders))  # type: ignore[arg-type]


def describe_sliders() -> dict[str, dict[str, float]]:
    return {name: {"min": least, "max": most, "normal": DEFAULTS[name]} for name, (least, most) in RANGES.items()}


def _plain(controls: Controls, locked: int) -> dict[str, Any]:
    """Two of these are equal only if they correct alike, so the page can tell when to ask for a picture again."""
    lock = controls.lock
    return {name: getattr(controls, name) for name in ("model", *RANGES)} | {
        "lock": [path.name for path in lock] if isinstance(lock, tuple) else lock and locked,
        "white": controls.white and _plain_white(controls.white),
    }


def _plain_white(white: White) -> dict[str, Any]:
    return {"region": white.region, "picture": white.picture and white.picture.name, "seconds": white.seconds}
