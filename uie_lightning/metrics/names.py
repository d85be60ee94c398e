"""What the scores and their variants are called, for code that must start without torch."""

from typing import Literal

FULL_REFERENCE = ("psnr", "ssim", "ciede2000")
UIQM_FAMILY = ("uiqm", "uicm", "uism", "uiconm")
NO_REFERENCE = (*UIQM_FAMILY, "uciqe", "niqe", "brisque")
LOWER_IS_BETTER = frozenset({"ciede2000", "niqe", "brisque"})

UiqmVariant = Literal["funie_gan", "block8", "fractional", "luma"]
UciqeVariant = Literal["matlab", "python"]
DEFAULT_UIQM: UiqmVariant = "funie_gan"
DEFAULT_UCIQE: UciqeVariant = "matlab"
