"""A correction as a 3D look-up table, which video editors read."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from uie_lightning.enhance.cube_file import Table, lattice, write_cube
from uie_lightning.enhance.looks import Look
from uie_lightning.enhance.table_fit import POINTS, fit_table
from uie_lightning.enhance.table_pass import TableCorrector


def export_cube(look: Look, pictures: Sequence[np.ndarray], path: Path) -> float:
    """Write the table that best imitates the look on 8-bit `pictures`; return its RMS error in levels."""
    corrector = look.corrector
    # Only the model is imitated. The controls and the strength are functions of colour, which a table holds as it is.
    if not isinstance(corrector, TableCorrector):
        corrector = TableCorrector(fit_table(pictures, corrector.graded(None))).graded(corrector.grade)
    nodes = lattice(max(POINTS, len(corrector.table.colours)))
    levels = np.rint(nodes * 65535).astype(np.uint16).reshape(-1, len(nodes), 3)
    colours = (Look(corrector, look.strength).correct(levels).reshape(nodes.shape) / 65535).astype(np.float32)
    write_cube(colours, path)
    written = TableCorrector(Table(colours))
    errors = [np.square(written.correct(picture) - look.correct(picture).astype(float)).mean() for picture in pictures]
    return float(np.sqrt(np.mean(errors)))
