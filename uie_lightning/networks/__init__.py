"""Every method, as a plain `nn.Module`. Classes load on first use, so one method never pays for another's imports."""

from importlib import import_module
from typing import Any

_MODULES = {
    "DualAttentionNet": "dual_attention",
    "FUnIEGAN": "funie_gan",
    "Fusion": "fusion",
    "Identity": "identity",
    "LiteEnhanceNet": "liteenhance",
    "PCAFANet": "pcafa",
    "PUGAN": "pugan",
    "RGHS": "rghs",
    "ToneField": "tonefield",
    "UDCP": "udcp",
    "UGAN": "ugan",
    "UShapeTransformer": "ushape",
    "UWCNN": "uwcnn",
    "WaterNet": "waternet",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"{__name__} has no network {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
