"""Image quality scores. The torchmetrics classes load on first use, so that reading results needs no torch."""

from importlib import import_module
from typing import Any

__all__ = ["BRISQUE", "CIEDE2000", "NIQE", "PSNR", "SSIM", "UCIQE", "UICM", "UIQM", "UISM", "UIConM"]


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module(f"{__name__}.modules"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
