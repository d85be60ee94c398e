"""A perceptual hash that recognises a picture after renaming, resizing or re-encoding.

Checkpoints store these hashes, so the definition is part of the weights format.
"""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

if TYPE_CHECKING:
    from torch import Tensor

_SIDE = 64
_FREQUENCIES = 16
FINGERPRINT_BYTES = _FREQUENCIES**2 // 8
_COSINES = np.cos(np.pi * np.outer(np.arange(_FREQUENCIES), np.arange(_SIDE) + 0.5) / _SIDE)
# Of 256 bits. Unrelated pictures differ in about 128.
_MOST_DIFFERING_BITS = 16
# With one piece more than there are differing bits, two hashes of one picture agree in a whole piece.
_PIECES = _MOST_DIFFERING_BITS + 1
_PIECE_BITS = _FREQUENCIES**2 // _PIECES
# Neighbouring frequencies are alike, so each piece takes its bits from all over the spectrum.
_PIECE_PLACES = (np.arange(_PIECES * _PIECE_BITS) * 101 % _FREQUENCIES**2).reshape(_PIECES, _PIECE_BITS)
_QUERIES_AT_ONCE = 256


def fingerprint(image: "Tensor") -> str:
    """Hash a uint8 3×H×W image: whether each low spatial frequency of its luma exceeds their median."""
    luma = Image.fromarray(image.permute(1, 2, 0).cpu().numpy()).convert("L").convert("F")
    small = np.asarray(luma.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR), dtype=np.float64)
    # Rounding keeps floating-point noise from deciding the bits of a flat picture.
    spectrum = (_COSINES @ small @ _COSINES.T).round(1)
    return np.packbits(spectrum > np.median(spectrum)).tobytes().hex()


def is_fingerprint(value: object) -> bool:
    return isinstance(value, str) and re.fullmatch(f"[0-9a-f]{{{2 * FINGERPRINT_BYTES}}}", value) is not None


def are_same_picture(first: str, second: str) -> bool:
    return (int(first, 16) ^ int(second, 16)).bit_count() <= _MOST_DIFFERING_BITS


def match_fingerprints(queries: Sequence[str], known: Sequence[str]) -> list[bool]:
    """For each query, whether the same picture is among `known`."""
    matched = np.zeros(len(queries), bool)
    for pairs in matching_pairs(queries, list(set(known))):
        matched[pairs[:, 0]] = True
    return matched.tolist()


def matching_pairs(queries: Sequence[str], known: Sequence[str]) -> Iterator[np.ndarray]:
    """Every query's index with that of each of its copies, K×2, in portions.

    Only hashes that share a piece are compared, which misses none (multi-index hashing; Norouzi et al., 2012).
    """
    own, others = _words(queries), _words(known)
    pieces, index = _pieces(own), _pieces(others).T.tocsr()
    for start in range(0, len(own), _QUERIES_AT_ONCE):
        shared = (pieces[start : start + _QUERIES_AT_ONCE] @ index).tocoo()
        rows, columns = shared.row + start, shared.col
        differing = np.bitwise_count(own.take(rows, axis=0) ^ others.take(columns, axis=0)).sum(axis=1)
        yield np.stack([rows, columns], axis=1)[differing <= _MOST_DIFFERING_BITS]


def _words(fingerprints: Sequence[str]) -> np.ndarray:
    return np.frombuffer(bytes.fromhex("".join(fingerprints)), dtype=np.uint64).reshape(-1, FINGERPRINT_BYTES // 8)


def _pieces(words: np.ndarray) -> Any:
    """A sparse matrix with a row for each hash, and a column for each value of each piece."""
    # Loading weights checks their fingerprints, and should not wait for SciPy.
    from scipy.sparse import csr_array

    values = np.packbits(np.unpackbits(words.view(np.uint8), axis=1)[:, _PIECE_PLACES], axis=2, bitorder="little")
    columns = np.ascontiguousarray(values).view("<u2")[..., 0] + (np.arange(_PIECES) << _PIECE_BITS)
    starts = np.arange(len(words) + 1) * _PIECES
    return csr_array((np.ones(columns.size, bool), columns.ravel(), starts), (len(words), _PIECES << _PIECE_BITS))
