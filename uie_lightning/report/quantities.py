"""How each score and each cost is titled and printed."""

from collections.abc import Callable
from dataclasses import dataclass

from uie_lightning.metrics.names import LOWER_IS_BETTER


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    digits: int

    @property
    def higher_is_better(self) -> bool:
        return self.name not in LOWER_IS_BETTER

    @property
    def sign(self) -> int:
        """Multiplies a score, or a difference, into one where more is better."""
        return 1 if self.higher_is_better else -1

    def text(self, value: float, *, signed: bool = False) -> str:
        return f"{value:{'+' if signed else ''}.{self.digits}f}"


# In order of precedence: the first that a test set has decides its leader and its worst cases.
METRICS = (
    Metric("psnr", "PSNR", 2),
    Metric("ssim", "SSIM", 3),
    Metric("ciede2000", "CIEDE2000", 2),
    Metric("uiqm", "UIQM", 3),
    Metric("uciqe", "UCIQE", 3),
    Metric("niqe", "NIQE", 2),
    Metric("brisque", "BRISQUE", 2),
)


def count_text(count: float) -> str:
    for unit, size in (("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if count >= size:
            return f"{count / size:.4g} {unit}"
    return f"{count:.0f}"


def duration_text(seconds: float) -> str:
    for unit, size in (("h", 3600), ("min", 60), ("s", 1)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1000:.3g} ms"


@dataclass(frozen=True)
class Cost:
    name: str
    title: str
    text: Callable[[float], str]


INFERENCE_COSTS = (
    Cost("parameters", "Parameters", count_text),
    Cost("multiply_adds", "Multiply-adds", count_text),
    Cost("seconds_per_image", "Time per image", duration_text),
)
COSTS = (*INFERENCE_COSTS, Cost("train_seconds", "Training time", duration_text))
