"""A metric from outside the package: one of torchmetrics or pyiqa, or any function of images."""

import math
import re
from collections.abc import Callable
from inspect import signature
from typing import Any

import torch
from torch import Tensor, nn

from uie_lightning.errors import UserError, is_out_of_memory
from uie_lightning.imaging.colour import quantise
from uie_lightning.metrics.batches import holds_nan
from uie_lightning.metrics.results import INPUT_PREFIX, NOTE_SEPARATOR, OTHER_COLUMNS
from uie_lightning.metrics.table import METRICS, Metric
from uie_lightning.stopping import raise_if_stopped

_TRIAL_SHAPE = (1, 3, 256, 256)


class ExtraMetric:
    """`function` is given one image at a time, rounded to 8 bits: 1×3×H×W in [0, 1], and its reference if it needs one.

    The direction, and whether it needs a reference, are asked of the function unless they are given.
    """

    def __init__(
        self,
        name: str,
        function: Callable[..., Any],
        *,
        title: str | None = None,
        higher_is_better: bool | None = None,
        needs_reference: bool | None = None,
        digits: int = 3,
        definition: str = "",
    ) -> None:
        if name in (*METRICS, *OTHER_COLUMNS) or name.startswith(INPUT_PREFIX) or not re.fullmatch(r"\w[\w+-]*", name):
            raise UserError(f"{name!r} cannot name an extra metric: choose one word that no column of the results has")
        if not callable(function):
            raise UserError(f"metric {name}: a {type(function).__name__} cannot be called on images")
        higher_is_better = _direction(function) if higher_is_better is None else higher_is_better
        needs_reference = _takes_two(function) if needs_reference is None else needs_reference
        for key, value in (("higher_is_better", higher_is_better), ("needs_reference", needs_reference)):
            if not isinstance(value, bool):
                raise UserError(f"metric {name}: give it {key}, as true or false")
        if digits not in range(16):
            raise UserError(f"metric {name}: digits must be from 0 to 15, not {digits}")
        if isinstance(function, nn.Module):
            function.eval()
        # torchmetrics' LPIPS would otherwise take [0, 1] for the brighter half of its range, without a word.
        if any(kind.__name__ == "LearnedPerceptualImagePatchSimilarity" for kind in type(function).__mro__):
            function.normalize = True  # type: ignore[attr-defined]
        self.function = function
        self.metric = Metric(
            name,
            str(title or name.upper()),
            bool(higher_is_better),
            int(digits),
            "reference" if needs_reference else "nothing",
            definition=definition,
        )
        # A metric that cannot work is refused now, and not after the training.
        trial = torch.rand(2, *_TRIAL_SHAPE, generator=torch.Generator().manual_seed(0))
        if isinstance(failure := self._score(*trial[: 1 + bool(needs_reference)]), str):
            raise UserError(f"metric {name} must give one number for one image, but {failure}")

    def __call__(self, *batches: Tensor) -> list[float | str]:
        """For each image its score, or why there is none."""
        return [self._score(*images) for images in zip(*(batch.split(1) for batch in batches), strict=True)]

    @torch.no_grad()
    def _score(self, *images: Tensor) -> float | str:
        if any(map(holds_nan, images)):
            return math.nan
        device = getattr(self.function, "device", images[0].device)
        try:
            with torch.autocast(torch.device(device).type, enabled=False):
                return float(self.function(*(quantise(image).to(device) / 255 for image in images)))
        except Exception as error:  # Libraries refuse an image, such as a small one, with any type.
            raise_if_stopped()
            if is_out_of_memory(error):
                raise
            return " ".join(f"it raised {type(error).__name__}: {error}".split()).replace(NOTE_SEPARATOR, "; ")
        finally:
            # A torchmetrics metric may keep every image that it is given.
            if hasattr(self.function, "reset"):
                self.function.reset()


def _direction(function: Any) -> bool | None:
    return (
        not function.lower_better if hasattr(function, "lower_better") else getattr(function, "higher_is_better", None)
    )


def _takes_two(function: Any) -> bool | None:
    if hasattr(function, "metric_mode"):
        return function.metric_mode == "FR"
    method = getattr(function, "update", getattr(function, "forward", function))
    try:
        parameters = signature(method).parameters.values()
    except ValueError:
        return None
    required = sum(each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD for each in parameters)
    return required > 1 if required else None
