"""A perceptual hash that recognises a picture after renaming, resizing or re-encoding.

Checkpoints store these hashes, so the definition is part of the weights format.
"""

import re
from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image

_SIDE = 64
_FREQUENCIES = 16
FINGERPRINT_BYTES = _FREQUENCIES**2 // 8
_COSINES = np.cos(np.pi * np.outer(np.arange(_FREQUENCIES), np.arange(_SIDE) + 0.5) / _SIDE)
# Of 256 bits. Unrelated pictures differ in about 128.
_MOST_DIFFERING_BITS = 16


def fingerprint(image: torch.Tensor) -> str:
    """Hash a uint8 3×H×W image: whether each low spatial frequency of its luma exceeds their median."""
    luma = Image.fromarray(image.permute(1, 2, 0).cpu().numpy()).convert("L").convert("F")
    small = np.asarray(luma.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR), dtype=np.float64)
    # Rounding keeps floating-point noise from deciding the bits of a flat picture.
    spectrum = (_COSINES @ small @ _COSINES.T).round(1)
    return np.packbits(spectrum > np.median(spectrum)).tobytes().hex()


def is_fingerprint(value: object) -> bool:
    return isinstance(value, str) and re.fullmatch(f"[0-9a-f]{{{2 * FINGERPRINT_BYTES}}}", value) is not None


def match_fingerprints(queries: Sequence[str], known: Sequence[str]) -> list[bool]:
    """For each query, whether the same picture is among `known`."""
    known_words = _words(known)
    return [
        bool((np.bitwise_count(known_words ^ words).sum(axis=1) <= _MOST_DIFFERING_BITS).any())
        for words in _words(queries)
    ]


def _words(fingerprints: Sequence[str]) -> np.ndarray:
    return np.frombuffer(bytes.fromhex("".join(fingerprints)), dtype=np.uint64).reshape(-1, FINGERPRINT_BYTES // 8)
