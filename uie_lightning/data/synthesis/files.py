"""Writing a synthetic set to disk."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

from uie_lightning.data.batches import as_images, collate
from uie_lightning.data.image_files import write_png
from uie_lightning.data.synthesis.source import SyntheticSource
from uie_lightning.errors import UserError
from uie_lightning.imaging.colour import quantise
from uie_lightning.media.csv_files import write_csv


def write_synthetic_set(source: SyntheticSource, folder: Path, size: int | None) -> int:
    """Write input/, reference/ and, last, parameters.csv. Return the number of pairs."""
    if folder.exists() and any(folder.iterdir()):
        raise UserError(f"{folder}: not empty; choose a new folder")

    def write(task: tuple[str, int]) -> dict[str, object]:
        scene, variant = task
        sample = source.load(scene, variant, size, training=False)
        pair = as_images(collate([sample]))
        write_png(quantise(pair["input"][0]), folder / "input" / sample.name)
        write_png(quantise(pair["target"][0]), folder / "reference" / sample.name)
        coefficients = {
            f"{quantity}_{channel}": value
            for quantity, values in sample.coefficients.items()
            for channel, value in zip(("red", "green", "blue"), values.tolist(), strict=True)
        }
        distances = {"nearest_m": source.nearest, "farthest_m": source.farthest}
        return {"name": sample.name, "scene": scene, "water": sample.group, **distances, **coefficients}

    try:
        with ThreadPoolExecutor() as pool:
            rows = list(pool.map(write, product(source.scenes, range(source.variants))))
        write_csv(folder / "parameters.csv", list(rows[0]), rows)
    except BaseException:
        # Part of a set could be trained on as if it were the whole.
        for side in ("input", "reference"):
            shutil.rmtree(folder / side, ignore_errors=True)
        raise
    return len(rows)
