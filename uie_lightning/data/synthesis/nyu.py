"""NYU Depth's official download, one MATLAB file, unpacked once into the cache."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

from uie_lightning.data.cache import cache_folder, file_digest
from uie_lightning.errors import UserError, import_extra, is_full_disk
from uie_lightning.media.atomic import atomic_path

FILE_PATTERN = "nyu_depth*labeled*.mat"


def unpack_nyu(path: Path) -> dict[str, tuple[Path, Path]]:
    """Each scene's picture and its depth map in millimetres, named by its place in the file from 0."""
    h5py = import_extra("h5py", "nyu")
    root = Path(cache_folder(), f"nyu-{file_digest(path).hex()[:16]}")
    try:
        with h5py.File(path, "r") as file:
            images, depths = file["images"], file["depths"]
            scenes = {str(n): (root / f"images/{n}.png", root / f"depths/{n}.png") for n in range(len(images))}
            missing = [int(name) for name, paths in scenes.items() if not all(map(Path.exists, paths))]
            if missing:
                print(f"Unpacking {len(missing)} scenes of {path} into {root}.", file=sys.stderr)
            for number in missing:
                # MATLAB stores the axes in reverse order.
                millimetres = np.nan_to_num(1000 * depths[number].T).round().clip(0, 65535).astype(np.uint16)
                for pixels, target in zip((images[number].T, millimetres), scenes[str(number)], strict=True):
                    with atomic_path(target) as partial:
                        Image.fromarray(pixels).save(partial, compress_level=1)
    except (OSError, LookupError, TypeError) as error:
        if is_full_disk(error):
            raise
        raise UserError(f"{path}: not NYU Depth's labelled set, or not all of it ({error})") from error
    return scenes
