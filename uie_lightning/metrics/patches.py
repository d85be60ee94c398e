"""Where a colour chart or a grey board lies in each image, as a CSV file lists it."""

import csv
import io
import math
from dataclasses import dataclass
from pathlib import Path

from uie_lightning.errors import UserError

_COLOUR = ("red", "green", "blue")
_REQUIRED = ("name", "x", "y")
_RANGES = {"x": 1, "y": 1, "radius": 0.5} | dict.fromkeys(_COLOUR, 255)


@dataclass(frozen=True)
class Patch:
    x: float
    y: float
    """The centre, as shares of the width and the height from the top left."""
    radius: float = 0.003
    """Half the side of the square that is read, as a share of the width."""
    colour: tuple[float, ...] | None = None
    """The true sRGB colour from 0 to 255; None for a grey or white of any lightness."""


def read_patches(path: Path) -> dict[str, list[Patch]]:
    """The patches of each image that the file names."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        tables = (list(csv.reader(io.StringIO(text), delimiter=mark, skipinitialspace=True)) for mark in ",;\t|")
        rows = next((rows for rows in tables if any(map(_is_header, rows))), None)
    except (OSError, UnicodeError, csv.Error) as error:
        raise UserError(f"{path}: cannot be read as a UTF-8 CSV file ({error})") from error
    if rows is None:
        raise UserError(f"{path}: needs a header with the columns name, x and y")
    start = next(index for index, row in enumerate(rows) if _is_header(row))
    header = _headings(rows[start])
    if repeated := [column for column in ("name", *_RANGES) if header.count(column) > 1]:
        raise UserError(f"{path}: has two columns named {repeated[0]}")
    if {"r", "g", "b"} <= set(header):
        raise UserError(f"{path}: name the columns of the true colour red, green and blue")
    patches: dict[str, list[Patch]] = {}
    for line, row in enumerate(rows[start + 1 :], start + 2):
        cells = [cell.strip() for cell in row]
        if not any(cells) or _is_header(row) or (cells[0].startswith("#") and not any(cells[1:])):
            continue
        try:
            if any(cells[len(header) :]):
                raise UserError("has more cells than the header; is a comma both separator and decimal mark?")
            named = dict(zip(header, cells, strict=False))
            if not named.get("name"):
                raise UserError("names no image")
            patches.setdefault(named["name"], []).append(_patch(named))
        except UserError as error:
            raise UserError(f"{path}, line {line}: {error}") from None
    if not patches:
        raise UserError(f"{path}: lists no patch")
    return patches


def _headings(row: list[str]) -> list[str]:
    return [cell.strip().lower() for cell in row]


def _is_header(row: list[str]) -> bool:
    return set(_REQUIRED) <= set(_headings(row))


def _patch(cells: dict[str, str]) -> Patch:
    radius = _number(cells, "radius") if cells.get("radius") else Patch.radius
    colour = tuple(_number(cells, channel) for channel in _COLOUR) if any(map(cells.get, _COLOUR)) else None
    if colour and 0 < max(colour) <= 1:
        raise UserError("red, green and blue run from 0 to 255, not to 1")
    return Patch(_number(cells, "x"), _number(cells, "y"), radius, colour)


def _number(cells: dict[str, str], column: str) -> float:
    text = cells.get(column, "")
    try:
        # No value reaches a thousand, so a comma can only be a decimal mark.
        value = float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        value = math.nan
    if not 0 <= value <= _RANGES[column]:
        unit = "" if column in _COLOUR else ", as a share of the image's size"
        raise UserError(f"{column} must be a number from 0 to {_RANGES[column]}{unit}, not {text!r}")
    return value
