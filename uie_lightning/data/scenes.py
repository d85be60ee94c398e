"""Groups of images that show one scene, such as the frames of a clip.

A hash changes as soon as the camera moves. Network features survive that, but take any two reefs for the same one.
Frames of a clip also share their water and light, so similarity is the mean of a feature term and a colour term.
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from rich.console import Console
from rich.progress import track
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from torch import Tensor
from torch.nn.functional import normalize

from uie_lightning.data.image_files import read_rgb
from uie_lightning.data.scene_settings import BACKBONE, SAME_SCENE
from uie_lightning.errors import UserError
from uie_lightning.imaging.fingerprint import fingerprint, matching_pairs
from uie_lightning.metrics.batches import histograms

_SIDE = 128
_BATCH = 32
_COLOUR_LEVELS = 16
_ROWS_AT_ONCE = 1024


class Descriptions(NamedTuple):
    """`vectors` have unit length, and the product of two is the similarity of their images."""

    vectors: Tensor
    fingerprints: list[str]


def scene_groups(paths: Sequence[Path]) -> list[int]:
    """A label for each image, shared by the images of one scene and independent of the order of `paths`.

    Every pair is compared, as a split must not depend on an index's version.
    """
    ordered = sorted(set(paths), key=Path.as_posix)
    descriptions = describe(ordered)
    links = np.concatenate(
        [similar_pairs(descriptions.vectors, SAME_SCENE), duplicate_pairs(descriptions.fingerprints)]
    )
    labels = dict(zip(ordered, linked_groups(len(ordered), links), strict=True))
    return [labels[path] for path in paths]


def describe(paths: Sequence[Path]) -> Descriptions:
    network = _backbone()
    mean, deviation = (torch.tensor(network.pretrained_cfg[key]).view(3, 1, 1) for key in ("mean", "std"))
    vectors = torch.empty(len(paths), network.num_features + _COLOUR_LEVELS**3)
    fingerprints: list[str] = []
    starts = range(0, len(paths), _BATCH)
    for start in track(starts, f"Comparing {len(paths)} images", console=Console(stderr=True), transient=True):
        images = torch.stack([read_rgb(path, _SIDE) for path in paths[start : start + _BATCH]])
        with torch.inference_mode():
            features = network((images / 255 - mean) / deviation)
        red, green, blue = (images.int() * _COLOUR_LEVELS // 256).unbind(1)
        colours = histograms((red * _COLOUR_LEVELS + green) * _COLOUR_LEVELS + blue, _COLOUR_LEVELS**3)
        # The product of the roots of two histograms is their Bhattacharyya coefficient.
        vectors[start : start + _BATCH] = normalize(torch.cat([normalize(features), normalize(colours.sqrt())], dim=1))
        fingerprints += map(fingerprint, images)
    return Descriptions(vectors, fingerprints)


def similar_pairs(vectors: Tensor, threshold: float) -> np.ndarray:
    """K x 2 indices, the smaller first."""
    pairs = [
        (vectors[start : start + _ROWS_AT_ONCE] @ vectors[start:].T >= threshold).triu(1).nonzero() + start
        for start in range(0, len(vectors), _ROWS_AT_ONCE)
    ]
    return torch.cat(pairs).numpy()


def duplicate_pairs(fingerprints: Sequence[str]) -> np.ndarray:
    """K x 2 indices that link all the copies of each picture, without every pair of a still camera's many frames."""
    distinct, firsts, places = np.unique(fingerprints, return_index=True, return_inverse=True)
    links = [np.stack([firsts[places], np.arange(len(fingerprints))], axis=1)]
    for pairs in matching_pairs(distinct.tolist(), distinct.tolist()):
        members, local = np.unique(firsts[pairs], return_inverse=True)
        labels = linked_groups(len(members), local.reshape(-1, 2))
        links.append(np.stack([members[np.unique(labels, return_index=True)[1][labels]], members], axis=1))
    pairs = np.concatenate(links)
    return pairs[pairs[:, 0] != pairs[:, 1]]


def linked_groups(count: int, pairs: np.ndarray) -> list[int]:
    """Label each image by the group that it reaches through `pairs`, as the ends of a clip are linked by its middle."""
    graph = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(count, count))
    return connected_components(graph, directed=False)[1].tolist()


def _backbone() -> Any:
    # timm takes seconds to import, which a run with a random split should not pay.
    import timm

    print(f"Finding scenes with {BACKBONE}, which is downloaded from Hugging Face on first use.", file=sys.stderr)
    try:
        return timm.create_model(BACKBONE, pretrained=True, num_classes=0).eval()
    except Exception as error:  # timm and the hub client share no narrower class.
        raise UserError(f"timm/{BACKBONE} could not be loaded from Hugging Face ({type(error).__name__})") from error
