"""What the benchmarks run on: the methods' own configs, and generated pictures."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from hydra import compose, initialize_config_dir
from omegaconf import DictConfig

from uie_lightning.configs import CONFIG_FOLDER
from uie_lightning.errors import UserError
from uie_lightning.media.photo import Photo
from uie_lightning.media.photo_writer import write_photo
from uie_lightning.runs.assemble import new_model
from uie_lightning.weights.store import WITHOUT_WEIGHTS, StoredModel

_DIFFERENT_PAIRS = 16


def named_methods(names: Sequence[str], *, trainable: bool) -> list[str]:
    """`all` stands for every method at its paper's size."""
    if "all" in names:
        left_out = WITHOUT_WEIGHTS if trainable else ["identity"]
        return [name for name in _config_names() if name not in left_out and not name.endswith("_small")]
    for name in names:
        if name not in _config_names():
            raise UserError(f"--model {name}: not one of {', '.join(_config_names())}")
        if trainable and name in WITHOUT_WEIGHTS:
            raise UserError(f"--model {name}: has no weights to train")
    return list(names)


def training_config(model: str, overrides: Sequence[str] = ()) -> DictConfig:
    with initialize_config_dir(str(CONFIG_FOLDER), version_base="1.3"):
        return compose("train", [f"model={model}", f"method={model}", *overrides])


def untrained_model(config: DictConfig) -> StoredModel:
    """Speed does not depend on the weights. They are the same in every process."""
    torch.manual_seed(0)
    return new_model(config.model, method=config.method)


def scene(width: int, height: int, seed: int = 0) -> np.ndarray:
    """Blue-green texture at every scale, which a codec finds about as hard as a reef."""
    random = np.random.default_rng(seed)
    pixels = np.full((height, width, 3), (10, 60, 70), np.uint8)
    for cell, contrast in ((256, 90), (32, 40), (4, 20), (1, 6)):
        layer = random.random((height // cell + 1, width // cell + 1, 3), np.float32) * contrast * (0.4, 1, 1)
        pixels += cv2.resize(layer, (width, height)).astype(np.uint8)
    return pixels


def write_pairs(folder: Path, count: int) -> None:
    """JPEGs of 640×480 in input/ and reference/. Past the first few they are copies."""
    for index in range(count):
        paths = [folder / side / f"{index}.jpg" for side in ("input", "reference")]
        if index < _DIFFERENT_PAIRS:
            pixels = scene(640, 480, index)
            for path, picture in zip(paths, (pixels, cv2.convertScaleAbs(pixels, alpha=1.2)), strict=True):
                write_photo(Photo(pixels=picture, format="JPEG"), path)
        else:
            for path in paths:
                shutil.copyfile(path.with_stem(str(index % _DIFFERENT_PAIRS)), path)


def _config_names() -> list[str]:
    return sorted(path.stem for path in (CONFIG_FOLDER / "model").glob("*.yaml"))
