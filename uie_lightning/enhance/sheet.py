"""The controls of a whole dive: for everything, for folders and for single files."""

import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any

from uie_lightning.enhance.controls import Controls

EVERYTHING = ""
SHEET_NAME = "uie-controls.yaml"


class Sheet:
    """Entries of controls, each under a file's or folder's path below the output folder. The nearest entry wins.

    A sheet never changes, so threads can share one, and keeping an earlier one is an undo.
    """

    def __init__(self, entries: Mapping[str, Mapping[str, Any]] | None = None) -> None:
        self.entries = {name: dict(values) for name, values in (entries or {}).items() if values}
        self._spellings = {fold(name): name for name in self.entries}
        for values in self.entries.values():
            Controls(**values)

    def controls(self, name: str) -> Controls:
        return Controls(**{key: value for entry in self._above(name) for key, value in self.entries[entry].items()})

    def origin(self, name: str, control: str) -> str | None:
        """The entry from which a file takes one control."""
        return next((entry for entry in reversed(self._above(name)) if control in self.entries[entry]), None)

    def set(self, names: Iterable[str] = (EVERYTHING,), /, **values: Any) -> "Sheet":
        spelt = [self._spelling(name) for name in names]
        return Sheet(self.entries | {name: self.entries.get(name, {}) | values for name in spelt})

    def reset(self, names: Iterable[str], *controls: str) -> "Sheet":
        """Remove these controls from the entries, or all if none is named."""
        left = {
            name: {key: value for key, value in self.entries.get(name, {}).items() if controls and key not in controls}
            for name in map(self._spelling, names)
        }
        return Sheet(self.entries | left)

    def unused(self, names: Iterable[str]) -> list[str]:
        """The entries that apply to none of these files."""
        used = {entry for name in names for entry in self._above(name)}
        return [entry for entry in self.entries if entry not in used and fold(entry)]

    def _spelling(self, name: str) -> str:
        return self._spellings.get(fold(name), name)

    def _above(self, name: str) -> list[str]:
        parts = fold(name).split("/")
        places = ("/".join(parts[:depth]) for depth in range(len(parts) + 1))
        return [self._spellings[place] for place in places if place in self._spellings]


@lru_cache(maxsize=65536)
def fold(name: str) -> str:
    """One spelling for the ways in which cards, macOS and Windows write the same path."""
    plain = unicodedata.normalize("NFC", name).casefold().replace("\\", "/")
    return "/".join(PurePosixPath(plain.strip("/")).parts)
