"""An entry of the table, joined to its function, variant and parameters."""

from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from torch import Tensor

from uie_lightning.errors import UserError
from uie_lightning.metrics.table import Metric


class Measure:
    """Raises `UserError` for an unknown variant, and for missing parameter files."""

    def __init__(self, metric: Metric, *, variant: str | None = None, params_dir: Path | None = None) -> None:
        assert metric.code
        self.code = metric.code
        arguments = {}
        if variant is not None:
            check_choice(f"{metric.title} variant", variant, self.code.variants)
            arguments["variant"] = variant
        if self.code.parameters:
            arguments["model"] = _imported(self.code.parameters)(params_dir)
        self._function = partial(_imported(self.code.function), **arguments)

    def __call__(self, *batches: Any, computed: dict[str, Tensor] | None = None) -> Tensor:
        """Each image's score. Scores of one function share its work on these batches through `computed`."""
        computed = {} if computed is None else computed
        if self.code.function not in computed:
            computed[self.code.function] = self._function(*batches)
        values = computed[self.code.function]
        return values if self.code.column is None else values[:, self.code.column]


def check_choice(kind: str, choice: str, choices: Sequence[str]) -> None:
    if choice not in choices:
        raise UserError(f"Unknown {kind} {choice!r}; choose from {', '.join(choices)}")


def _imported(path: str) -> Callable[..., Any]:
    file, function = path.split(".")
    return getattr(import_module(f"{__package__}.{file}"), function)
