"""Every method, as a plain `nn.Module`. Classes load on first use, so one method never pays for another's imports."""

from importlib import import_module
from typing import Any

_MODULES = {
    "DualAttentionNet": "dual_attention.network",
    "FUnIEGAN": "baselines.funie_gan",
    "Fusion": "classical.fusion",
    "Identity": "classical.identity",
    "LiteEnhanceNet": "baselines.liteenhance",
    "PCAFANet": "pcafa.network",
    "PUGAN": "baselines.pugan",
    "RGHS": "classical.rghs",
    "ToneField": "tonefield.network",
    "ToneFieldDetail": "tonefield.detail",
    "ToneFieldDive": "tonefield.dive",
    "UDCP": "classical.udcp",
    "UGAN": "baselines.ugan",
    "UShapeTransformer": "baselines.ushape",
    "UWCNN": "baselines.uwcnn",
    "WaterNet": "baselines.waternet",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"{__name__} has no network {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
