"""How many keypoints two views of a scene have in common, which is what a mosaic or a 3D model is built from."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np
import torch
from torch import Tensor

from uie_lightning.imaging.colour import quantise
from uie_lightning.metrics.batches import holds_nan

_LONGEST_SIDE = 1600
_MOST_KEYPOINTS = 8192
_NEAREST_TO_SECOND = 0.8
_EPIPOLAR_PIXELS = 2.0
# Any seven matches fit some geometry, and a few more do by chance.
_FEWEST_MATCHES = 15


def matches(images: Tensor, previous: Sequence[Tensor | None]) -> Tensor:
    """`count_matches` of each image with its previous view; NaN for an image without one."""
    counts = [
        torch.nan if other is None or holds_nan(image[None]) else count_matches(image, other)
        for image, other in zip(images, previous, strict=True)
    ]
    return torch.tensor(counts, dtype=torch.float64)


def count_matches(first: Tensor, second: Tensor) -> int:
    """The SIFT keypoints of two 3×H×W views that pick each other clearly and agree with one camera motion."""
    (points, descriptors), (other_points, other_descriptors) = _keypoints(first), _keypoints(second)
    if min(len(points), len(other_points)) < _FEWEST_MATCHES:
        return 0
    with torch.autocast("cpu", enabled=False):
        distances = torch.cdist(descriptors, other_descriptors)
    closest, partners = distances.topk(2, largest=False)
    is_clear = closest[:, 0] < _NEAREST_TO_SECOND * closest[:, 1]
    is_mutual = closest[:, 0] == distances.amin(0)[partners[:, 0]]
    kept = (is_clear & is_mutual).numpy()
    if kept.sum() < _FEWEST_MATCHES:
        return 0
    pairs = points[kept], other_points[partners[:, 0].numpy()[kept]]
    # The views of a still camera or a flat bottom may fit no single fundamental matrix, but they fit a homography.
    fits = (
        cv2.findFundamentalMat(*pairs, cv2.USAC_MAGSAC, _EPIPOLAR_PIXELS, 0.999, 10_000),
        cv2.findHomography(*pairs, cv2.USAC_MAGSAC, _EPIPOLAR_PIXELS),
    )
    count = max((int(agree.sum()) for model, agree in fits if model is not None), default=0)
    return count if count >= _FEWEST_MATCHES else 0


def _keypoints(image: Tensor) -> tuple[np.ndarray, Tensor]:
    grey = cv2.cvtColor(quantise(image.detach()).permute(1, 2, 0).contiguous().cpu().numpy(), cv2.COLOR_RGB2GRAY)
    if (scale := _LONGEST_SIDE / max(grey.shape)) < 1:
        size = [max(1, round(scale * side)) for side in reversed(grey.shape)]
        grey = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
    return _sift(grey.tobytes(), len(grey))


# Each view is matched twice, and the views before and after enhancement take turns.
@lru_cache(maxsize=4)
def _sift(grey: bytes, height: int) -> tuple[np.ndarray, Tensor]:
    pixels = np.frombuffer(grey, np.uint8).reshape(height, -1)
    keypoints, descriptors = cv2.SIFT.create(_MOST_KEYPOINTS).detectAndCompute(pixels, None)
    points = np.array([keypoint.pt for keypoint in keypoints], np.float32)
    return points, torch.empty(0) if descriptors is None else torch.from_numpy(descriptors)
