"""A sheet of controls as a small YAML file."""

import difflib
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from uie_lightning.enhance.controls import DEFAULTS, RANGES, Controls, parse_number, parse_white
from uie_lightning.enhance.sheet import EVERYTHING, Sheet, fold
from uie_lightning.errors import UserError
from uie_lightning.media.atomic import atomic_path

_KEYS = (*DEFAULTS, "white_in", "white_at")
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NOTHING = ("none", "null", "~")
_MOST_BYTES = 20_000_000


def read_sheet(path: Path) -> Sheet:
    if path.stat().st_size > _MOST_BYTES:
        raise UserError(f"{path}: above the limit of {_MOST_BYTES // 10**6} MB for controls")
    try:
        # As nodes, a folder named 010 or 2027-01-02 stays text, and each value knows its line.
        shared = _pairs(yaml.compose(path.read_bytes(), yaml.BaseLoader))
        entries = {name: _pairs(node) for name, node in _pairs(shared.pop("files", None)).items()}
        if misplaced := [name for name in entries if not fold(name)]:
            raise UserError(f"the controls under {misplaced[0]!r} are for everything, so write them above files:")
        return Sheet(
            {name: _read_entry(nodes, path.parent) for name, nodes in ({EVERYTHING: shared} | entries).items()}
        )
    except (yaml.YAMLError, RecursionError) as error:
        line = f"line {error.problem_mark.line + 1}: " if getattr(error, "problem_mark", None) else ""  # type: ignore[union-attr]
        cause = getattr(error, "problem", None) or "not UTF-8 text"
        raise UserError(f"{path}: {line}{cause}; indent with spaces, and put unusual names in 'quotes'") from error
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def write_sheet(sheet: Sheet, path: Path) -> None:
    entries = {name: _plain_entry(values, path.parent) for name, values in sorted(sheet.entries.items())}
    plain = entries.pop(EVERYTHING, {}) | ({"files": entries} if entries else {})
    with atomic_path(path) as partial:
        partial.write_bytes(yaml.safe_dump(plain, encoding="utf-8", allow_unicode=True, sort_keys=False))


def save_sheet(sheet: Sheet, path: Path) -> str | None:
    """Write over a file that a user may have typed. Returns a line for them if their version had to be set aside."""
    kept = path.with_suffix(".commented.yaml") if path.is_file() and _has_comments(path) else None
    if kept:
        shutil.copyfile(path, kept)
    write_sheet(sheet, path)
    return f"Saving drops the comments in {path.name}, so your version is now {kept.name}." if kept else None


def _has_comments(path: Path) -> bool:
    """A `#` that is part of a name is not one."""
    data = path.read_bytes()
    if b"#" not in data:
        return False
    values = (token.value for token in yaml.scan(data) if isinstance(token, yaml.ScalarToken))
    return data.count(b"#") > sum(value.count("#") for value in values)


@contextmanager
def _at(node: yaml.Node) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"line {node.start_mark.line + 1}: {error}") from error


def _pairs(node: yaml.Node | None) -> dict[str, yaml.Node]:
    if node is None or not node.value:
        return {}
    if not isinstance(node, yaml.MappingNode):
        with _at(node):
            raise UserError("expected a name, a colon, a space and a value, such as 'warmth: 0.2'; is it indented?")
    pairs, seen = {}, set()
    for key, value in node.value:
        with _at(key):
            if (folded := fold(name := _text(key))) in seen:
                raise UserError(f"{name} is given twice")
        seen.add(folded)
        pairs[name] = value
    return pairs


def _text(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode) or not node.value:
        raise UserError("expected one value; put a name with brackets or # in 'quotes'")
    return node.value


def _texts(node: yaml.Node) -> list[str]:
    return [_text(item) for item in (node.value if isinstance(node, yaml.SequenceNode) else [node])]


def _read_entry(nodes: Mapping[str, yaml.Node], folder: Path) -> dict[str, Any]:
    values = {}
    for key, node in nodes.items():
        name = key.lower().replace("-", "_")
        with _at(node):
            values[name] = _read_value(name, node, folder)
    if about_white := [node for key, node in nodes.items() if key.lower().startswith("white")]:
        with _at(about_white[0]):
            values["white"] = parse_white(*(values.pop(key, None) for key in ("white", "white_in", "white_at")))
    return values


def _read_value(name: str, node: yaml.Node, folder: Path) -> Any:
    def place(text: str) -> Path:
        return folder / Path(text).expanduser()

    if name not in _KEYS:
        meant = difflib.get_close_matches(name, (*_KEYS, "files"), 1)
        advice = f"did you mean {meant[0]}?" if meant else "names of files and folders go under files:"
        raise UserError(f"there is no control {name}; {advice}")
    if name == "white":
        return None if (region := ",".join(_texts(node))).lower() in _NOTHING else region
    if name == "lock":
        return _SWITCHES.get(",".join(_texts(node)).lower(), tuple(map(place, _texts(node))))
    text = _text(node)
    if name == "model":
        return str(place(text)) if Path(text).suffix else text
    if name == "white_in":
        return place(text)
    number = parse_number(name, text)
    if name in RANGES:
        Controls(**{name: number})  # type: ignore[arg-type]
    return number


def _plain_entry(values: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    def relative(path: Path) -> str:
        """So that a dive and its corrections can be moved together."""
        path, base = path.resolve(), folder.resolve()
        return (Path(os.path.relpath(path, base)) if path.drive == base.drive else path).as_posix()

    plain = {name: float(value) if name in RANGES else value for name, value in values.items()}
    if Path(values.get("model", "")).suffix:
        plain["model"] = relative(Path(values["model"]).expanduser())
    if isinstance(values.get("lock"), tuple):
        plain["lock"] = [relative(path) for path in values["lock"]]
    if white := values.get("white"):
        plain["white"] = ", ".join(str(float(share)) for share in white.region)
        if white.picture is not None:
            plain["white_in"] = relative(white.picture)
        if white.seconds is not None:
            plain["white_at"] = float(white.seconds)
    return plain
