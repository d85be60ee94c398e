"""Every score that the project computes. A new one is a function in a file of this folder and an entry here.

Reports and `uie --help` read this table, so it imports no torch.
"""

from dataclasses import dataclass, field
from typing import Literal, get_args

# What a score is given besides the images.
Needs = Literal["nothing", "reference", "chart", "previous view"]
UiqmVariant = Literal["funie_gan", "block8", "fractional", "luma"]
UciqeVariant = Literal["matlab", "python"]
DEFAULT_UIQM: UiqmVariant = "funie_gan"
DEFAULT_UCIQE: UciqeVariant = "matlab"


@dataclass(frozen=True)
class Code:
    """Where a score is computed, as `file.function` in this folder."""

    function: str
    """Takes N×3×H×W images and then what the score needs. Gives N values, with NaN for undefined ones."""
    column: int | None = None
    """For a function that gives several scores, N×K."""
    undefined: str = "the image is too small or too flat"
    variants: tuple[str, ...] = ()
    """What the function takes as `variant`."""
    parameters: str | None = None
    """Reads from a folder what the function takes as `model`."""


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    higher_is_better: bool
    digits: int
    needs: Needs = "nothing"
    code: Code | None = field(default=None, compare=False, repr=False)
    unit: str = ""
    part_of: str | None = None
    definition: str = ""
    """Of a metric from outside the package, its class and arguments. Scores compare only if these agree."""

    @property
    def sign(self) -> int:
        """Multiplies a score, or a difference, into one where more is better."""
        return 1 if self.higher_is_better else -1

    def text(self, value: float, *, signed: bool = False) -> str:
        return f"{value:{'+' if signed else ''}.{self.digits}f}"


def _uiqm(column: int) -> Code:
    reason = "the image is too small: it needs one whole block"
    return Code("uiqm.uiqm_with_parts", column, reason, variants=get_args(UiqmVariant))


_HIGHER, _LOWER = True, False
_SSIM = Code("fidelity.ssim", undefined="the image is too small: it needs 11 pixels a side")
_NIQE = Code(
    "niqe.niqe",
    undefined="the image is too small or too flat: it needs two 96x96 blocks with detail",
    parameters="niqe.load_niqe_model",
)
_BRISQUE = Code(
    "brisque.brisque",
    undefined="the image is too small or too flat: it needs 7 pixels a side, and some detail",
    parameters="brisque.load_brisque_model",
)
_NO_PATCH = "no patch is listed for the image"
_MATCHES = Code("matches.matches", undefined="no image comes before it in its folder")

# In order of precedence: the first that a test set has decides its leader and its worst cases in a report.
METRICS = {
    metric.name: metric
    for metric in (
        Metric("psnr", "PSNR", _HIGHER, 2, "reference", Code("fidelity.psnr"), unit="dB"),
        Metric("ssim", "SSIM", _HIGHER, 3, "reference", _SSIM),
        Metric("ciede2000", "CIEDE2000", _LOWER, 2, "reference", Code("ciede2000.ciede2000")),
        Metric("chart_ciede2000", "Chart CIEDE2000", _LOWER, 2, "chart", Code("chart.chart_errors", 0, _NO_PATCH)),
        Metric("chart_angle", "Chart angle", _LOWER, 1, "chart", Code("chart.chart_errors", 1, _NO_PATCH), unit="°"),
        Metric("matches", "Matches", _HIGHER, 1, "previous view", _MATCHES),
        Metric("uiqm", "UIQM", _HIGHER, 3, code=_uiqm(0)),
        Metric("uicm", "UICM", _HIGHER, 3, code=_uiqm(1), part_of="uiqm"),
        Metric("uism", "UISM", _HIGHER, 3, code=_uiqm(2), part_of="uiqm"),
        Metric("uiconm", "UIConM", _HIGHER, 3, code=_uiqm(3), part_of="uiqm"),
        Metric("uciqe", "UCIQE", _HIGHER, 3, code=Code("uciqe.uciqe", variants=get_args(UciqeVariant))),
        Metric("niqe", "NIQE", _LOWER, 2, code=_NIQE),
        Metric("brisque", "BRISQUE", _LOWER, 2, code=_BRISQUE),
    )
}
FULL_REFERENCE = tuple(name for name, metric in METRICS.items() if metric.needs == "reference")
NO_REFERENCE = tuple(name for name, metric in METRICS.items() if metric.needs == "nothing")
