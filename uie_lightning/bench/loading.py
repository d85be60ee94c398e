"""Reading a dataset from the cache, against decoding it at every step."""

import os
import tempfile
import time
from collections import deque
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from uie_lightning.bench.plain_loop import plain_batches
from uie_lightning.bench.processes import isolated
from uie_lightning.bench.subjects import write_pairs
from uie_lightning.bench.timing import Row, comparison_row
from uie_lightning.data.batches import as_images
from uie_lightning.data.datamodule import EnhancementDataModule
from uie_lightning.data.layouts import paired

_BATCH_SIZE = 16
# The baseline does the same work for every pair, so this many give its rate.
_PLAIN_PAIRS = 256


def loading_rows(*, pairs: int, size: int) -> list[Row]:
    """Seconds for each pair. A run's start lists, fingerprints and splits the files, and reads one epoch."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_pairs(folder, pairs)
        plain, _ = isolated(partial(_plain, folder, size))
        ((first, _), first_peak), ((later, epoch), peak) = (isolated(partial(_ours, folder, size)) for _ in range(2))
    row = partial(comparison_row, baseline="decoding at every step", baseline_value=plain)
    return [
        row(f"{pairs} pairs, start of the first run", first / pairs, peak_mb=first_peak),
        row(f"{pairs} pairs, start of a later run", later / pairs, peak_mb=peak),
        row(f"{pairs} pairs, each later epoch", epoch / pairs, peak_mb=peak),
    ]


def _ours(folder: Path, size: int) -> tuple[float, float]:
    os.environ["UIE_CACHE_DIR"] = str(folder / "cache")
    start = time.perf_counter()
    source = paired(str(folder / "input"), str(folder / "reference"))
    data = EnhancementDataModule(source=source, batch_size=_BATCH_SIZE, image_size=size, test_share=1e-9, val_share=0)
    data.fingerprints(source.files)
    loader = data.train_dataloader()
    _seconds_to_read(map(as_images, loader))
    return time.perf_counter() - start, _seconds_to_read(map(as_images, loader))


def _plain(folder: Path, size: int) -> float:
    pairs = list(paired(str(folder / "input"), str(folder / "reference")).files.values())[:_PLAIN_PAIRS]
    return _seconds_to_read(plain_batches(pairs, _BATCH_SIZE, size)) / len(pairs)


def _seconds_to_read(batches: Iterable[object]) -> float:
    start = time.perf_counter()
    deque(batches, maxlen=0)
    return time.perf_counter() - start
