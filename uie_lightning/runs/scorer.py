"""The `scores` config as a Scorer."""

from collections.abc import Mapping
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
from hydra.errors import InstantiationException
from hydra.utils import instantiate
from omegaconf import DictConfig

from uie_lightning.errors import UserError
from uie_lightning.metrics.extra import ExtraMetric
from uie_lightning.metrics.scoring import Scorer
from uie_lightning.metrics.table import FULL_REFERENCE, METRICS, NO_REFERENCE
from uie_lightning.runs.assemble import create, plain

_DESCRIPTION = ("title", "higher_is_better", "needs_reference", "digits")


def build_scorer(node: DictConfig) -> Scorer:
    values = plain(node)
    possible = FULL_REFERENCE + NO_REFERENCE
    names = possible if values["names"] == "all" else values["names"]
    if impossible := [name for name in names if name in METRICS and name not in possible]:
        raise UserError(f"{impossible[0]} comes from `uie score` on a run's pictures; see docs/metrics.md")
    return Scorer(
        names=names,
        uiqm_variant=node.uiqm_variant,
        uciqe_variant=node.uciqe_variant,
        params_dir=Path(node.params_dir).expanduser() if node.params_dir else None,
        extra=extra_metrics(values.get("extra") or {}),
    )


def extra_metrics(nodes: Any) -> list[ExtraMetric]:
    """Each node has a `_target_`, its arguments, and any of the keys that describe the metric."""
    is_metric = isinstance(nodes, Mapping) and all(
        isinstance(node, Mapping) and "_target_" in node for node in nodes.values()
    )
    if not is_metric:
        raise UserError("an extra metric is a name with a _target_ below it; see docs/metrics.md")
    # Building a metric's network draws random numbers, which must not change the weights that a run starts from.
    with torch.random.fork_rng(devices=[]):
        return [_extra_metric(str(name), dict(node)) for name, node in nodes.items()]


def _extra_metric(name: str, node: dict[str, Any]) -> ExtraMetric:
    description = {key: node.pop(key) for key in _DESCRIPTION if key in node}
    arguments = ", ".join(f"{key}={node[key]!r}" for key in sorted(node.keys() - {"_target_", "_partial_", "device"}))
    try:
        # With `_partial_`, the target is the metric itself and not what makes it.
        function = instantiate(node, _convert_="all") if node.get("_partial_") else create(node)
    except (InstantiationException, OSError, ImportError, LookupError, AssertionError, UnpicklingError) as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise UserError(f"metric {name}: {node['_target_']} or its weights could not be loaded ({cause})") from error
    return ExtraMetric(name, function, definition=f"{node['_target_']}({arguments})", **description)
