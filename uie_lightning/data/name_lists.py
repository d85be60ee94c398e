"""Images as a user or a published split names them."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

from uie_lightning.errors import UserError, name_some
from uie_lightning.media.folders import IMAGE_SUFFIXES
from uie_lightning.media.pairing import folded, nearest

Files = Mapping[str, Sequence[Path]]

_TEST_400 = ". Get the list of LSUI's Test-400 from https://github.com/LintaoPeng/SS-UIE and save it there"
_HEADING = re.compile(r"(file|image|img|photo|input|test|train|val)?[ _]?(name|id|path|file|image)?s?:?", re.IGNORECASE)
_COMMENT = re.compile(r"(^|\s)(#|//).*")
_QUOTES_AND_SPACES = "\"'“”‘’ \t\u00a0\u200b\ufeff"


class NameFinder:
    """Finds an item by its name, with any image extension or none, or by a path that ends as one of its files does."""

    def __init__(self, files: Files) -> None:
        self._by_stem = defaultdict(list)
        self._by_folded_stem = defaultdict(list)
        self._by_ending = defaultdict(list)
        for name, paths in files.items():
            self._by_stem[image_stem(name)].append(name)
            self._by_folded_stem[folded(image_stem(name))].append(name)
            for parts in (_parts(path.absolute().as_posix()) for path in paths):
                self._by_ending[parts[-2:]].append((name, parts))

    def find(self, entry: str) -> str | None:
        entry = PurePosixPath(entry.replace("\\", "/")).as_posix()
        stem, parts = image_stem(entry), _parts(entry)
        found = self._by_stem.get(stem) or self._by_folded_stem.get(folded(stem))
        if not found:
            # A path has to reach the folder above the name: `dark/1.jpg` is not the `1.jpg` of another folder.
            endings = ((name, own, name.count("/") + 2) for name, own in self._by_ending.get(parts[-2:], ()))
            found = sorted({name for name, own, length in endings if own[-length:] == parts[-length:]})
        if entry in found:
            return entry
        if len(found) > 1:
            raise UserError(f"{entry} could be any of {name_some(found)}")
        return found[0] if found else None


def read_name_list(path: Path, files: Files, *, partial: bool) -> list[str]:
    """The items that a file lists, one to a line."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except FileNotFoundError:
        advice = _TEST_400 if path.match("ss-uie/LSUI/test.txt") else ""
        raise UserError(f"{path}: no such list of names{advice}") from None
    except (OSError, UnicodeError) as error:
        raise UserError(f"{path}: cannot be read as a UTF-8 list of names ({error})") from error
    finder = NameFinder(files)
    chosen: set[str] = set()
    unknown: list[str] = []
    for number, line in enumerate(lines, 1):
        entry = _COMMENT.sub("", line).strip(_QUOTES_AND_SPACES)
        cells = [text for cell in re.split("[,;\t]", entry) if (text := cell.strip(_QUOTES_AND_SPACES))]
        try:
            name = finder.find(line.strip()) or finder.find(entry) or _only_item(finder, cells)
        except UserError as error:
            raise UserError(f"{path}, line {number}: {error}") from None
        if name:
            chosen.add(name)
        elif cells and (chosen or unknown or not any(map(_HEADING.fullmatch, cells))):
            unknown.append(entry)
    if unknown and not (partial and chosen):
        advice = ". To apply a full list to part of a dataset, add data.partial_lists=true" if not partial else ""
        raise UserError(f"{path}: the dataset has no {name_some(unknown)}{nearest(unknown[0], files)}{advice}")
    if not chosen:
        raise UserError(f"{path}: names none of the dataset's images")
    return sorted(chosen)


def image_stem(name: str) -> str:
    """Only an image's extension goes: the `.009` of `clip.009` is part of the name."""
    stem, dot, suffix = name.rpartition(".")
    return stem if dot + suffix.lower() in IMAGE_SUFFIXES else name


def _parts(path: str) -> tuple[str, ...]:
    return tuple(folded(image_stem(path)).split("/"))


def _only_item(finder: NameFinder, cells: Sequence[str]) -> str | None:
    """Of a row with several columns, such as an input and its reference. A bare number may be a label or a score."""
    with_extension = [cell for cell in cells if image_stem(cell) != cell]
    names = set(map(finder.find, with_extension or cells))
    if len(names) > 1:
        raise UserError(f"write one image to a line, not {name_some(cells, 3)}")
    return names.pop() if names else None
