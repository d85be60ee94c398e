"""Similar images in a large set, found through an index in place of comparing every pair."""

import math

import numpy as np
import torch
from torch import Tensor
from usearch.index import Index

from uie_lightning.data.scenes import similar_pairs

# Up to about here the exact search is as fast as the index.
MOST_COMPARED_EXACTLY = 10_000
_DIMENSIONS = 128
_SAMPLE = 2048
_NEIGHBOURS = 24
_BLOCK = 256
_PAIRS_AT_ONCE = 128


def scene_links(vectors: Tensor, threshold: float) -> np.ndarray:
    """K x 2 indices of unit vectors whose product reaches the threshold: all such pairs, or enough to group them."""
    return (similar_pairs if len(vectors) <= MOST_COMPARED_EXACTLY else indexed_pairs)(vectors, threshold)


def indexed_pairs(vectors: Tensor, threshold: float) -> np.ndarray:
    """The similar pairs that an HNSW index proposes. Each is checked in full, so none is false."""
    codes, scale = _codes(vectors)
    # Projecting never lengthens a distance, and rounding moves each coordinate's difference by at most 1.
    reach = scale * math.sqrt(2 - 2 * threshold) + math.sqrt(codes.shape[1])
    index = Index(ndim=codes.shape[1], metric="l2sq", dtype="i8", expansion_add=64, expansion_search=48)
    pairs = []
    # A block is looked up among the earlier ones alone, so the first frames of a clip still see past that clip.
    # One thread builds the same index every time.
    for start in range(0, len(codes), _BLOCK):
        block = codes[start : start + _BLOCK]
        pairs.append(similar_pairs(vectors[start : start + _BLOCK], threshold) + start)
        if start:
            pairs.append(_checked(vectors, _neighbours(index, block, reach) + np.array([0, start]), threshold))
        index.add(np.arange(start, start + len(block)), block, threads=1)
    return np.concatenate(pairs)


def _neighbours(index: Index, codes: np.ndarray, reach: float) -> np.ndarray:
    """K x 2: a key of the index, and the row of `codes` that it is near."""
    found = index.search(codes, _NEIGHBOURS, threads=1)
    # A single row is answered without its axis.
    keys, distances = (values.reshape(len(codes), -1) for values in (found.keys, found.distances))
    is_filled = np.arange(keys.shape[1]) < np.reshape(getattr(found, "counts", keys.size), (-1, 1))
    rows, columns = np.nonzero(is_filled & (distances <= reach**2))
    return np.stack([keys[rows, columns].astype(np.int64), rows], axis=1)


def _checked(vectors: Tensor, pairs: np.ndarray, threshold: float) -> np.ndarray:
    parts = torch.from_numpy(pairs).split(_PAIRS_AT_ONCE)
    products = torch.cat([torch.linalg.vecdot(vectors[part[:, 0]], vectors[part[:, 1]]) for part in parts])
    return pairs[products.numpy() >= threshold]


def _codes(vectors: Tensor) -> tuple[np.ndarray, float]:
    """The vectors along the main axes of an evenly spread sample, as int8, and the factor that they were scaled by."""
    sample = vectors[:: -(-len(vectors) // _SAMPLE)]
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        axes = torch.pca_lowrank(sample, q=min(_DIMENSIONS, *sample.shape))[2]
    short = vectors @ axes - sample.mean(0) @ axes
    scale = 127 / max(float(short.abs().max()), 1e-3)
    return (short * scale).round().to(torch.int8).numpy(), scale
