"""What a result depends on besides its settings: the bytes of its images and the source that computes it."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from hydra.utils import get_object
from omegaconf import DictConfig, OmegaConf

from uie_lightning.configs import flattened
from uie_lightning.data.datamodule import EnhancementDataModule
from uie_lightning.errors import UserError, name_some
from uie_lightning.metrics import fidelity
from uie_lightning.metrics.measure import Measure
from uie_lightning.metrics.table import METRICS
from uie_lightning.results.leaks import select_test_images
from uie_lightning.results.testing import score_network
from uie_lightning.runs.acceleration import accelerated
from uie_lightning.source_code import source_digests
from uie_lightning.weights.graphs import SHIPPED

# For `training` and for `testing`: a digest of each ingredient, by its description.
Identity = dict[str, dict[str, str]]

# These write, word or locate things, and compute nothing.
_PLUMBING = tuple(
    f"uie_lightning.{name}"
    for name in ("errors", "configs", "weights", "media.atomic", "media.folders", "media.photo_writer", "runs")
)
_FOR_TESTING = ("scores", "also_test")


def identify(config: DictConfig, data: EnhancementDataModule, others: Mapping[str, EnhancementDataModule]) -> Identity:
    """A change on the testing side needs no new training."""
    values = flattened(OmegaConf.to_container(config))
    trains = [key for key in values if not key.startswith(_FOR_TESTING) and not _is_unbuilt(key, values)]
    roots = [*_targets(values, trains), fidelity, *[accelerated] * config.fast]
    training = code_of(roots, "uie_lightning.metrics") | {f"the images of {data.source.name}": _images(data)}
    for key in trains:
        if values[key] is not None and (key == "init_from" or key.endswith(".weights_file")):
            training[f"the weights in {values[key]}"] = _file(str(values[key]))

    names = METRICS if config.scores.names == "all" else [name for name in config.scores.names if name in METRICS]
    measures = [f"uie_lightning.metrics.{code.function}" for name in names if (code := METRICS[name].code)]
    roots = [
        score_network,
        select_test_images,
        Measure,
        *map(get_object, measures),
        *_targets(values, values.keys() - set(trains)),
    ]
    testing = code_of(roots) | {f"the images of {name}": _images(other) for name, other in others.items()}
    return {"training": training, "testing": {name: own for name, own in testing.items() if name not in training}}


def differences(before: Mapping[str, str], now: Mapping[str, str]) -> str:
    """Names what changed; empty if nothing did."""
    return name_some(sorted(name for name in {*before, *now} if before.get(name) != now.get(name)), 3)


def _is_unbuilt(key: str, values: Mapping[str, Any]) -> bool:
    return values.get(f"{key.rpartition('.')[0]}.weight") == 0


def _targets(values: Mapping[str, Any], keys: Iterable[str]) -> list[object]:
    targets = []
    for key in keys:
        if key.endswith("._target_") and not _is_unbuilt(key, values):
            try:
                targets.append(get_object(values[key]))
            except (ImportError, ValueError) as error:
                cause = error.__cause__ or error
                raise UserError(f"{key}: cannot import {values[key]} ({' '.join(str(cause).split())})") from error
    return targets


def code_of(roots: list[object], *ignored: str) -> dict[str, str]:
    digests = source_digests(roots, ignored=_PLUMBING + ignored)
    return {f"the code of {name}": digest for name, digest in digests.items()}


def _images(data: EnhancementDataModule) -> str:
    return hashlib.sha256(json.dumps([vars(data.split), data.digests()], sort_keys=True).encode()).hexdigest()[:16]


def _file(name: str) -> str:
    shipped = SHIPPED / f"{name}.safetensors"
    path = shipped if shipped.is_file() else Path(name).expanduser()
    if not path.is_file():
        raise UserError(f"{name}: no such file, and not the name of shipped weights")
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
