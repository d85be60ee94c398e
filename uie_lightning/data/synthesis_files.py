"""Writing a synthetic set to disk."""

from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

from uie_lightning.data.synthesis import SyntheticSource
from uie_lightning.errors import UserError
from uie_lightning.imaging.image_files import write_png
from uie_lightning.metrics.results import write_csv


def write_synthetic_set(source: SyntheticSource, folder: Path, size: int | None) -> int:
    """Write input/, reference/ and, last, parameters.csv. Return the number of pairs."""
    if folder.exists() and any(folder.iterdir()):
        raise UserError(f"{folder}: not empty; choose a new folder")

    def write(task: tuple[str, int]) -> dict[str, object]:
        scene, variant = task
        water = source.water(scene, variant, training=False)
        sample, _ = source.load_with_depth(scene, water, size)
        assert sample.target is not None
        write_png(sample.input, folder / "input" / sample.name)
        write_png(sample.target, folder / "reference" / sample.name)
        coefficients = {
            f"{quantity}_{channel}": value
            for quantity, values in (("residual_energy", water.residual_energy), ("background", water.background))
            for channel, value in zip(("red", "green", "blue"), values.tolist(), strict=True)
        }
        distances = {"nearest_m": source.nearest, "farthest_m": source.farthest}
        return {"name": sample.name, "scene": scene, "water": water.kind, **distances, **coefficients}

    with ThreadPoolExecutor() as pool:
        rows = list(pool.map(write, product(source.scenes, range(source.variants))))
    write_csv(folder / "parameters.csv", list(rows[0]), rows)
    return len(rows)
