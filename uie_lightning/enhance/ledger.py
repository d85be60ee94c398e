"""The record, kept in an output folder, of what each file there was made from."""

import contextlib
import json
import threading
from pathlib import Path


class Ledger:
    """A file of JSON lines that only grows, so an interruption can cost no more than its last line."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._path = folder / ".uie-enhance.jsonl"
        self._lock = threading.Lock()
        self._entries: dict[str, dict] = {}
        for line in self._path.read_bytes().splitlines() if self._path.exists() else ():
            with contextlib.suppress(ValueError, KeyError, TypeError):
                entry = json.loads(line)
                self._entries[entry["name"]] = entry

    def objection(self, source: Path, target: Path, settings: dict) -> str | None:
        """Why the existing `target` is not what these settings make from `source`, or None if it is."""
        entry = self._entries.get(self._name(target), {})
        if entry.get("output") != _stamp(target):
            return "was not written by this command, or was changed since"
        if entry.get("settings") != settings:
            return "was made with other settings"
        if entry.get("source") != [source.name, *_stamp(source)]:
            return "was made from another input, or the input has changed"
        return None

    def record(self, source: Path, target: Path, settings: dict, *, written: Path) -> None:
        """Call before `written` is renamed to `target`, so that no finished file is ever without its line."""
        entry = {"name": self._name(target), "source": [source.name, *_stamp(source)], "output": _stamp(written)}
        with self._lock, self._path.open("a", encoding="ascii") as file:
            file.write("\n" + json.dumps(entry | {"settings": settings}))

    def _name(self, target: Path) -> str:
        return target.relative_to(self._folder).as_posix()


def _stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]
