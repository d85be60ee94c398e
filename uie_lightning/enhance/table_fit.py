"""The one colour table that best imitates a corrector on some pictures."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from uie_lightning.enhance.correctors import Corrector
from uie_lightning.enhance.cube_file import DIGITS, Table, lattice

POINTS = 33
_SAMPLES = 200_000
# Draws the fit towards no change along directions in which the colours do not vary.
_RIDGE = 1e-5
# From coarse to fine, in table steps. The coarse passes decide the colours that the footage lacks.
_BLURS = (6, 3, 1.5, 1, 1)


def fit_table(pictures: Sequence[np.ndarray], corrector: Corrector) -> Table:
    """For 8-bit pictures. The result is rounded as a file holds it, so a look is the same when it is read again."""
    step = max(1, sum(picture.size for picture in pictures) // (3 * _SAMPLES))
    before, after = (
        np.concatenate([one.reshape(-1, 3)[::step] for one in side]) / 255
        for side in (pictures, map(corrector.correct, pictures))
    )
    centred = before - before.mean(0)
    ridge = _RIDGE * len(before) * np.eye(3)
    matrix = np.linalg.solve(centred.T @ centred + ridge, centred.T @ after + ridge)
    table = np.moveaxis((lattice(POINTS) - before.mean(0)) @ matrix + after.mean(0), 3, 0).copy()
    positions, shape = before.T[::-1] * (POINTS - 1), table.shape[1:]
    cells = np.ravel_multi_index(tuple(np.rint(positions).astype(int)), shape)

    def spread(values: np.ndarray | None, blur: float) -> np.ndarray:
        sums = np.bincount(cells, values, POINTS**3).reshape(shape) / len(cells)
        return ndimage.gaussian_filter(sums, blur, mode="constant")

    for blur in _BLURS:
        errors = after.T - np.clip([ndimage.map_coordinates(channel, positions, order=1) for channel in table], 0, 1)
        # The constant fades the adjustment out where there are few samples.
        table += np.stack([spread(error, blur) for error in errors]) / (spread(None, blur) + 1e-6)
    return Table(np.moveaxis(table, 0, 3).clip(0, 1).round(DIGITS).astype(np.float32, order="C"))
