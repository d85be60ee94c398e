"""Contact sheets, for the faults that no number shows."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from uie_lightning.bench.trust.checks import picture_files, read_picture
from uie_lightning.bench.trust.measures import Correct
from uie_lightning.media.atomic import atomic_path

_SETS = (
    "U45",
    "UIEB/challenging-60",
    "OceanDark",
    "SQUID",
    "RUIE-UIQS",
    "transect",
    "cameras/dark-water.jpg",
    "cameras/topside.jpg",
)
_TILE = (200, 140)
_ACROSS, _MOST = 8, 24


def write_sheets(models: Mapping[str, Correct], data: Path, folder: Path) -> Iterator[Path]:
    """For each set that `data` holds, evenly spaced pictures with every model's output one below the other."""
    for name in _SETS:
        if not (files := picture_files(data / name)):
            continue
        chosen = np.linspace(0, len(files) - 1, min(len(files), _MOST)).round().astype(int)
        bands = -(-len(chosen) // _ACROSS)
        sheet = Image.new("RGB", (min(len(chosen), _ACROSS) * _TILE[0], bands * len(models) * _TILE[1]))
        for number, index in enumerate(chosen):
            picture, (band, column) = read_picture(files[index]), divmod(number, _ACROSS)
            for row, (model, correct) in enumerate(models.items(), band * len(models)):
                tile = ImageOps.pad(Image.fromarray(correct(picture)), _TILE)
                if column == 0:
                    ImageDraw.Draw(tile).text((3, 2), model[-32:], "white", stroke_width=1, stroke_fill="black")
                sheet.paste(tile, (column * _TILE[0], row * _TILE[1]))
        path = folder / f"{Path(name).stem}.png"
        with atomic_path(path) as partial:
            sheet.save(partial, compress_level=1)
        yield path
