"""What `uie audit` prints and writes: a table, a list and contact sheets."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps
from rich import box
from rich.console import Console
from rich.table import Table

from uie_lightning.audit.overlaps import Audit, Member
from uie_lightning.data.image_files import read_rgb
from uie_lightning.data.scene_settings import BACKBONE
from uie_lightning.errors import UserError
from uie_lightning.media.atomic import atomic_path
from uie_lightning.media.csv_files import write_csv
from uie_lightning.results.table import printable

_COLUMNS, _ROWS = 8, 7
_WIDTH, _HEIGHT, _MARGIN, _CAPTION = 160, 144, 4, 28
_BACKGROUNDS = ("#ffffff", "#c8c8c8")
_DUPLICATE_FRAME = "#ff2020"


def check_destination(output: Path, folders: Sequence[Path]) -> None:
    if any(output.resolve().is_relative_to(folder.resolve()) for folder in folders):
        raise UserError(f"{output} lies among the audited images; choose another folder for -o")
    if any(output.glob("[!.]*")) and not (output / "audit.json").exists():
        raise UserError(f"{output} holds other files than an audit; choose another folder for -o")


def write_audit(audit: Audit, folder: Path) -> list[Path]:
    """Write audit.json, groups.csv and the contact sheets, in place of an earlier audit's. Returns the sheets."""
    summary = {
        "backbone": BACKBONE,
        "threshold": audit.threshold,
        "image_counts": audit.image_counts,
        "overlaps": [asdict(overlap) for overlap in audit.overlaps],
    }
    with atomic_path(folder / "audit.json") as temporary:
        temporary.write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
    cells = [(number, member) for number, group in enumerate(audit.groups, 1) for member in group]
    rows = ({"group": number, **asdict(member)} for number, member in cells)
    write_csv(folder / "groups.csv", ("group", "set", "path", "duplicate"), rows)

    for earlier in folder.glob("sheet-[0-9][0-9][0-9].png"):
        earlier.unlink()
    sheets = []
    for page, start in enumerate(range(0, len(cells), _COLUMNS * _ROWS), 1):
        sheets.append(folder / f"sheet-{page:03}.png")
        with atomic_path(sheets[-1]) as temporary:
            _contact_sheet(cells[start : start + _COLUMNS * _ROWS]).save(temporary)
    return sheets


def print_overlaps(audit: Audit) -> None:
    table = Table(box=box.SIMPLE_HEAD)
    for heading in ("images of", "count", "matched in", "duplicate", "same scene"):
        table.add_column(heading, overflow="fold")
    for overlap in audit.overlaps:
        other = "itself" if overlap.other == overlap.set else overlap.other
        cells = overlap.set, audit.image_counts[overlap.set], other, overlap.duplicates, overlap.same_scene
        table.add_row(*(printable(str(cell)) for cell in cells))
    Console(markup=False, emoji=False).print(table)


def _contact_sheet(cells: Sequence[tuple[int, Member]]) -> Image.Image:
    sheet = Image.new("RGB", (_COLUMNS * _WIDTH, -(-len(cells) // _COLUMNS) * _HEIGHT), _BACKGROUNDS[0])
    for index, (number, member) in enumerate(cells):
        sheet.paste(_cell(number, member), (index % _COLUMNS * _WIDTH, index // _COLUMNS * _HEIGHT))
    return sheet


def _cell(number: int, member: Member) -> Image.Image:
    cell = Image.new("RGB", (_WIDTH, _HEIGHT), _BACKGROUNDS[number % 2])
    picture = Image.fromarray(read_rgb(member.path).permute(1, 2, 0).numpy())
    room = (_WIDTH - 2 * _MARGIN, _HEIGHT - _CAPTION - 2 * _MARGIN)
    picture.thumbnail(room)
    picture = ImageOps.pad(picture, room, color=_BACKGROUNDS[number % 2])
    frame = _BACKGROUNDS[number % 2] if member.duplicate is None else _DUPLICATE_FRAME
    cell.paste(ImageOps.expand(picture, _MARGIN, frame))
    caption = f"{number}: {printable(member.set)}\n{printable(member.path.name)}"
    ImageDraw.Draw(cell).multiline_text((_MARGIN, _HEIGHT - _CAPTION), caption, fill="black", spacing=2, font_size=11)
    return cell
