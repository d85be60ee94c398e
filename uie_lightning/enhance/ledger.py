"""The record, kept in an output folder, of what each file there was made from."""

import contextlib
import json
import os
import threading
from pathlib import Path
from typing import Any, NamedTuple

LEDGER_NAME = ".uie-enhance.jsonl"


class Objection(NamedTuple):
    reason: str
    outdated: bool = False
    """Whether only the settings differ, so that replacing the file loses nothing that cannot be made again."""


class Ledger:
    """A file of JSON lines that only grows, so an interruption can cost no more than its last line."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / LEDGER_NAME
        self._depth = len(folder.parts)
        self._lock = threading.Lock()
        self._entries: dict[str, dict] = {}
        for line in self._path.read_bytes().splitlines() if self._path.exists() else ():
            with contextlib.suppress(ValueError, KeyError, TypeError):
                entry = json.loads(line)
                self._entries[entry["name"]] = entry | {"settings": dict(entry["settings"])}

    def lists(self, target: Path) -> bool:
        return self._name(target) in self._entries

    def objection(self, source: Path, target: Path, settings: dict[str, Any]) -> Objection | None:
        """Why the existing `target` is not what these settings make from `source`, or None if it is."""
        entry = self._entries.get(self._name(target), {})
        if entry.get("output") != stamp(target):
            return Objection("was not written by this command, or was changed since")
        if entry.get("source") != [source.name, *stamp(source)]:
            return Objection("was made from another input, or the input has changed")
        recorded = entry["settings"]
        # The first ledgers hold the release's version in place of the code of its networks.
        names = (recorded.keys() | settings.keys()) - ({"version", "package code"} if "version" in recorded else set())
        if changed := sorted(name for name in names if recorded.get(name) != settings.get(name)):
            return Objection(f"was made with other settings ({', '.join(changed)})", outdated=True)
        return None

    def record(
        self, source: Path, target: Path, settings: dict[str, Any], *, read: os.stat_result, written: Path
    ) -> None:
        """`read` is the source's status from before it was read.

        Call before `written` is renamed to `target`, so that no finished file is ever without its line.
        """
        entry = {"name": self._name(target), "source": [source.name, read.st_size, read.st_mtime_ns]}
        line = b"\n" + json.dumps(entry | {"output": stamp(written), "settings": settings}).encode()
        with self._lock, self._path.open("ab") as file:
            file.write(line)

    def _name(self, target: Path) -> str:
        return "/".join(target.parts[self._depth :])


def stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]
