"""The one scoring path of validation, testing, `evaluate` and `uie score`."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

from torch import Tensor

from uie_lightning.errors import UserError
from uie_lightning.metrics.batches import holds_nan
from uie_lightning.metrics.extra import ExtraMetric
from uie_lightning.metrics.measure import Measure, check_choice
from uie_lightning.metrics.patches import Patch
from uie_lightning.metrics.results import ImageScores
from uie_lightning.metrics.table import DEFAULT_UCIQE, DEFAULT_UIQM, METRICS, Metric, UciqeVariant, UiqmVariant


class Scorer:
    """Scores each image of a batch. A score that is undefined is NaN and comes with its reason."""

    def __init__(
        self,
        *,
        names: Sequence[str],
        uiqm_variant: UiqmVariant = DEFAULT_UIQM,
        uciqe_variant: UciqeVariant = DEFAULT_UCIQE,
        params_dir: Path | None = None,
        extra: Sequence[ExtraMetric] = (),
    ) -> None:
        for name in names:
            check_choice("metric", name, list(METRICS))
        check_choice("UIQM variant", uiqm_variant, get_args(UiqmVariant))
        check_choice("UCIQE variant", uciqe_variant, get_args(UciqeVariant))
        self.protocol: dict[str, str] = {"uiqm_variant": uiqm_variant, "uciqe_variant": uciqe_variant}
        self.metrics = (*(METRICS[name] for name in names), *(each.metric for each in extra))
        self.names = tuple(metric.name for metric in self.metrics)
        self._extra = {each.metric.name: each for each in extra}
        self._measures: dict[str, Measure] = {}
        self._unavailable: dict[str, str] = {}
        for name in names:
            variant = self.protocol.get(f"{METRICS[name].part_of or name}_variant")
            try:
                self._measures[name] = Measure(METRICS[name], variant=variant, params_dir=params_dir)
            except UserError as error:
                self._unavailable[name] = str(error)

    def __call__(
        self,
        images: Tensor,
        references: Tensor | None = None,
        *,
        charts: Sequence[Sequence[Patch]] | None = None,
        previous: Sequence[Tensor | None] | None = None,
    ) -> list[ImageScores]:
        """Score uint8 images, or floats in [0, 1]. A score is left out unless what it needs is given.

        For each image, `charts` has its patches of known colour, and `previous` another view of its scene.
        """
        partners = {"reference": references, "chart": charts, "previous view": previous}
        batches: dict[str, tuple[Any, ...]] = {"nothing": (images,)} | {
            needs: (images, partner) for needs, partner in partners.items() if partner is not None
        }
        scores = [ImageScores({}, {}) for _ in images]
        computed: dict[str, Tensor] = {}
        for metric in self.metrics:
            if metric.needs not in batches:
                continue
            for index, value in enumerate(self._column(metric, batches[metric.needs], computed)):
                if isinstance(value, str) or not math.isfinite(value):
                    own = [batch[index] for batch in batches[metric.needs]]
                    scores[index].reasons[metric.name] = _reason(metric, value, *own)
                    value = math.nan
                scores[index].values[metric.name] = value
        return scores

    def _column(self, metric: Metric, batches: tuple[Any, ...], computed: dict[str, Tensor]) -> Sequence[float | str]:
        """For each image its score, or why there is none."""
        if metric.name in self._unavailable:
            return [self._unavailable[metric.name]] * len(batches[0])
        if metric.name in self._extra:
            return self._extra[metric.name](*batches)
        return self._measures[metric.name](*batches, computed=computed).tolist()


def _reason(metric: Metric, value: float | str, image: Tensor, partner: Any = None) -> str:
    if isinstance(value, str):
        return value
    if holds_nan(image[None]):
        return "the image holds NaN"
    if metric.needs == "reference" and holds_nan(partner[None]):
        return "the reference holds NaN"
    if metric.code is None:
        return f"the metric gave {value}"
    return "infinite, as the image equals its reference" if math.isinf(value) else metric.code.undefined
