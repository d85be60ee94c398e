"""A correction as a 3D look-up table, which video editors read."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import ndimage

from uie_lightning.enhance.correctors import Corrector
from uie_lightning.enhance.local_fit import fit_affine
from uie_lightning.enhance.pixels import blend, to_batch
from uie_lightning.media.atomic import atomic_path

_POINTS = 33
_SAMPLES = 200_000
# From coarse to fine, in table steps. The coarse passes decide the colours that the footage lacks.
_BLURS = (6, 3, 1.5, 1, 1)


def write_cube(pictures: Sequence[np.ndarray], corrector: Corrector, path: Path, *, strength: float) -> float:
    """Write the table that best imitates the corrector on `pictures`; return its RMS error in 8-bit levels."""
    step = max(1, sum(picture.size for picture in pictures) // (3 * _SAMPLES))
    corrected = [blend(picture, corrector.correct(picture), strength) for picture in pictures]
    before, after = (np.concatenate([one.reshape(-1, 1, 3) for one in side])[::step] for side in (pictures, corrected))
    affine = fit_affine(to_batch(before), to_batch(after)).numpy()
    positions, wanted = before[:, 0].T / 255 * (_POINTS - 1), after[:, 0].T / 255

    colours = np.indices((_POINTS,) * 3) / (_POINTS - 1)
    table = np.tensordot(affine[:, :3], colours, 1) + affine[:, 3, None, None, None]
    cells = np.ravel_multi_index(tuple(np.rint(positions).astype(int)), colours.shape[1:])

    def spread(values: np.ndarray | None, blur: float) -> np.ndarray:
        sums = np.bincount(cells, values, _POINTS**3).reshape(colours.shape[1:]) / len(cells)
        return ndimage.gaussian_filter(sums, blur, mode="constant")

    def errors() -> np.ndarray:
        return wanted - np.clip([ndimage.map_coordinates(channel, positions, order=1) for channel in table], 0, 1)

    for blur in _BLURS:
        # The constant fades the adjustment out where there are few samples.
        table += np.stack([spread(error, blur) for error in errors()]) / (spread(None, blur) + 1e-6)
    table = table.clip(0, 1)
    with atomic_path(path) as partial:
        # The format runs through red fastest.
        np.savetxt(partial, table.T.reshape(-1, 3), "%.5f", header=f"LUT_3D_SIZE {_POINTS}", comments="")
    return float(np.sqrt(np.mean(errors() ** 2)) * 255)
