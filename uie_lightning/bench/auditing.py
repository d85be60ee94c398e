"""The audit's two searches on generated descriptions, against comparing every pair."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from uie_lightning.audit.neighbours import indexed_pairs
from uie_lightning.bench.timing import Row, comparison_row
from uie_lightning.data.scene_settings import SAME_SCENE
from uie_lightning.data.scenes import duplicate_pairs, linked_groups
from uie_lightning.imaging.fingerprint import FINGERPRINT_BYTES

T = TypeVar("T")
_BASELINE = "every pair"
# The baseline does the same work for every image, so this many give its time, and its pairs give the recall.
_PLAIN_IMAGES = 1000
_DIMENSIONS, _LATENT = 4608, 256


def auditing_rows(counts: Sequence[int]) -> Iterator[Row]:
    for count in counts:
        yield _scene_row(generated_vectors(count))
        yield _duplicate_row(generated_fingerprints(count))


def generated_vectors(count: int, dimensions: int = _DIMENSIONS) -> Tensor:
    """Unit vectors, shuffled: single photos, and for half of them clips of about 20 frames that drift."""
    random = np.random.default_rng(0)
    latent = random.standard_normal((count, _LATENT), np.float32)
    for frame in range(1, count // 2):
        if random.random() > 0.05:
            latent[frame] = 0.92 * latent[frame - 1] + 0.39 * latent[frame]
    # As with real images, a few directions carry most of the variation, and all share a large mean.
    latent /= np.sqrt(np.arange(1, _LATENT + 1, dtype=np.float32))
    latent = np.concatenate([random.permutation(latent), np.full((count, 1), 2, np.float32)], axis=1)
    axes = normalize(torch.from_numpy(random.standard_normal((_LATENT + 1, dimensions), np.float32)))
    vectors = torch.from_numpy(latent) @ axes
    return normalize(vectors, out=vectors)


def generated_fingerprints(count: int) -> list[str]:
    """A tenth are copies of another, with about 12 bits changed."""
    random = np.random.default_rng(0)
    bits = random.integers(0, 2, (count, 8 * FINGERPRINT_BYTES), dtype=bool)
    copies = count // 10
    bits[:copies] = bits[count - copies :] ^ (random.random((copies, bits.shape[1])) < 12 / bits.shape[1])
    return [row.tobytes().hex() for row in np.packbits(random.permutation(bits), axis=1)]


def _scene_row(vectors: Tensor) -> Row:
    links, seconds = _timed(lambda: indexed_pairs(vectors, SAME_SCENE))
    exact, plain = _timed(lambda: (vectors[:_PLAIN_IMAGES] @ vectors.T >= SAME_SCENE).nonzero().numpy())
    return _row("scenes", len(vectors), links, exact, seconds, plain)


def _duplicate_row(fingerprints: list[str]) -> Row:
    links, seconds = _timed(lambda: duplicate_pairs(fingerprints))
    words = np.frombuffer(bytes.fromhex("".join(fingerprints)), np.uint64).reshape(len(fingerprints), -1)
    exact, plain = _timed(
        lambda: np.argwhere([np.bitwise_count(words ^ own).sum(1) <= 16 for own in words[:_PLAIN_IMAGES]])
    )
    return _row("duplicates", len(fingerprints), links, exact, seconds, plain)


def _row(kind: str, count: int, links: np.ndarray, exact: np.ndarray, seconds: float, plain: float) -> Row:
    """`recall` is the share of the exact pairs whose two images end in one group."""
    first, second = np.array(linked_groups(count, links))[exact[exact[:, 0] != exact[:, 1]].T]
    # An exact search compares each pair once, which is half of what the sampled images were compared with.
    whole = plain * count / min(count, _PLAIN_IMAGES) / 2
    name, recall = f"{kind} among {count} images", float((first == second).mean())
    return comparison_row(name, seconds, baseline=_BASELINE, baseline_value=whole, recall=recall, pairs=len(first))


def _timed(call: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return call(), time.perf_counter() - start
