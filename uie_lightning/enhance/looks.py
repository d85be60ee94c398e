"""From a sheet of controls to the correction of each file."""

import copy
import json
import threading
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from uie_lightning.enhance.controls import Controls, White
from uie_lightning.enhance.correctors import SLATE_SIDE, Corrector
from uie_lightning.enhance.cube_file import read_cube, write_cube
from uie_lightning.enhance.ledger import stamp
from uie_lightning.enhance.models import Model, open_model
from uie_lightning.enhance.pixels import blend
from uie_lightning.enhance.plan import check_file
from uie_lightning.enhance.samples import preview, sample_set
from uie_lightning.enhance.sheet import Sheet, fold
from uie_lightning.enhance.table_pass import TableCorrector
from uie_lightning.errors import UserError
from uie_lightning.weights.graphs import digest

Value = TypeVar("Value")


@dataclass(frozen=True)
class Look:
    corrector: Corrector
    strength: float

    def correct(self, pixels: np.ndarray) -> np.ndarray:
        """For sRGB pixels of any size, such as a preview's."""
        return blend(pixels, self.corrector.correct(pixels), self.strength)


class Looks:
    """Models, locked tables and whites are worked out when first asked for, and remembered. Threads may share this."""

    def __init__(
        self,
        sheet: Sheet,
        inputs: Mapping[str, Path],
        *,
        output: Path | None = None,
        native: bool = False,
        device: str = "cpu",
        network: str | None = None,
    ) -> None:
        """`inputs` are the photos and clips by name. A locked look that is kept in `output` is used again."""
        self.sheet, self.inputs, self.native, self.network = sheet, inputs, native, network
        self._output, self._device = output, device
        self._lock = threading.RLock()
        self._lasting: dict[Hashable, Any] = {}
        self._of_this_sheet: dict[Hashable, Any] = {}

    def with_sheet(self, sheet: Sheet) -> "Looks":
        other = copy.copy(self)
        other.sheet, other._of_this_sheet = sheet, {}
        return other

    def of(self, name: str) -> Look:
        controls = self.sheet.controls(name)
        base = self._locked(name, controls) if controls.lock else self.model(name).corrector
        if (white := self._white(name, controls)) is None:
            return Look(base.adjusted(controls), controls.strength)

        def adjust() -> Corrector:
            picture = white.picture or self.inputs[name]
            return base.adjusted(controls, _slate(picture, white.seconds, *stamp(check_file(picture))))

        shared = white.picture is not None
        return Look(self._once((base, controls, white), adjust) if shared else adjust(), controls.strength)

    def model(self, name: str) -> Model:
        model = self.sheet.controls(name).model
        options: dict[str, Any] = {"native": self.native, "device": self._device, "network": self.network}
        return self._once(model, lambda: open_model(model, **options), lasting=True)

    def identity(self, name: str) -> dict[str, Any]:
        """All that decides a file's correction, in plain values. Controls at their defaults are left out."""
        controls = self.sheet.controls(name)
        identity: dict[str, Any] = {"strength": controls.strength, "native": self.native}
        if controls.lock:
            table = self._locked(name, controls)
            identity["lock"] = self._once(table, lambda: digest(table.table.colours.tobytes()))
        if white := self._white(name, controls):
            identity["white"] = [*white.region, white.seconds, white.picture and _describe(white.picture)]
        return self.model(name).identity | identity | controls.adjustments()

    def prepare(self) -> None:
        """Raise now, and once, for a model, reference picture or shared white that cannot be used."""
        for name in self._distinct():
            self.model(name)
            controls = self.sheet.controls(name)
            if (white := self._white(name, controls)) is None or white.picture is not None:
                self.of(name)

    def keep(self) -> list[str]:
        """Save each locked look in the output folder, for later runs. Return a line about each."""
        lines: dict[Path, str] = {}
        for name in self._distinct():
            controls = self.sheet.controls(name)
            if not controls.lock or (path := self._kept_path(name, controls)) is None or path in lines:
                continue
            if path.exists():
                lines[path] = f"Using the look kept in {path}; delete that file to estimate a new one."
                # Another process may have kept it since this one estimated its own.
                self._of_this_sheet.clear()
            else:
                write_cube(self._locked(name, controls).table.colours, path)
                lines[path] = f"Estimated one look, and kept it in {path} for later runs."
        return list(lines.values())

    def _distinct(self) -> list[str]:
        """One name for each way in which inputs are corrected."""
        ways = (((self.sheet.controls(name), self.sheet.origin(name, "lock")), name) for name in self.inputs)
        return self._once("distinct", lambda: list(dict(ways).values()))

    def _locked(self, name: str, controls: Controls) -> TableCorrector:
        model = self.model(name).corrector
        if isinstance(model, TableCorrector):
            return model

        def estimate(paths: tuple[Path, ...]) -> TableCorrector:
            from uie_lightning.enhance.table_fit import fit_table  # SciPy is slow to import.

            return TableCorrector(fit_table(sample_set(paths), model))

        def find() -> TableCorrector:
            if (kept := self._kept_path(name, controls)) is not None and kept.exists():
                return self._once((kept, *stamp(kept)), lambda: TableCorrector(read_cube(kept)), lasting=True)
            paths = controls.lock if isinstance(controls.lock, tuple) else self._locked_together(name)
            return self._once((model, paths), lambda: estimate(paths), lasting=True)

        return self._once((model, controls.lock, self._set_name(name, controls)), find)

    def _locked_together(self, name: str) -> tuple[Path, ...]:
        entry = self.sheet.origin(name, "lock")
        return tuple(path for other, path in sorted(self.inputs.items()) if self.sheet.origin(other, "lock") == entry)

    def _set_name(self, name: str, controls: Controls) -> str | None:
        return fold(self.sheet.origin(name, "lock") or "") if controls.lock is True else None

    def _kept_path(self, name: str, controls: Controls) -> Path | None:
        """Named by all that makes the look except the set's files, so that more of them leave it as it is."""
        model = self.model(name)
        if self._output is None or isinstance(model.corrector, TableCorrector):
            return None
        references = [_describe(path) for path in controls.lock] if isinstance(controls.lock, tuple) else None
        origin = json.dumps([model.identity, self.native, self._set_name(name, controls), references], sort_keys=True)
        return self._output / f".uie-look-{digest(origin.encode())[:8]}.cube"

    def _white(self, name: str, controls: Controls) -> White | None:
        """A locked set measures its white once. In each picture, the same colour would come out differently."""
        white = controls.white
        if white is None or white.picture is not None or not controls.lock:
            return white
        if fold(self.sheet.origin(name, "white") or "") == fold(name):
            return white
        candidates = controls.lock if isinstance(controls.lock, tuple) else tuple(self.inputs.values())
        if len(candidates) > 1:
            raise UserError("a locked set has one white; name the picture that shows it with --white-in (white_in)")
        return replace(white, picture=candidates[0])

    def _once(self, key: Hashable, make: Callable[[], Value], *, lasting: bool = False) -> Value:
        known = self._lasting if lasting else self._of_this_sheet
        if (value := known.get(key)) is None:
            with self._lock:
                if (value := known.get(key)) is None:
                    value = known[key] = make()
        return value


@lru_cache(maxsize=4)
def _slate(path: Path, seconds: float | None, *version: int) -> np.ndarray:
    return preview(path, side=SLATE_SIDE, seconds=seconds)


def _describe(path: Path) -> list[object]:
    return [path.name, *stamp(check_file(path))]
