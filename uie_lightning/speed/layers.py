"""Running a network on the faster forms of its layers."""

from collections.abc import Iterator
from contextlib import contextmanager

from torch import nn

from uie_lightning.networks.baselines.equalised import EqualisedConv
from uie_lightning.speed import convolution
from uie_lightning.speed.normalisation import FastGroupNorm, SafeInstanceNorm

# Classes go by name here, because importing them all takes seconds.
_VGG = "uie_lightning.losses.perceptual.VGGLayers"
# These are tested to give the same gradients on channels-last maps. A subclass or a new network is not one of them.
_ANY_LAYOUT = {
    _VGG,
    "uie_lightning.networks.baselines.funie_gan.FUnIEGAN",
    "uie_lightning.networks.baselines.liteenhance.LiteEnhanceNet",
    "uie_lightning.networks.baselines.pugan.PUGAN",
    "uie_lightning.networks.baselines.ugan.UGAN",
    "uie_lightning.networks.baselines.ushape.UShapeTransformer",
    "uie_lightning.networks.baselines.uwcnn.UWCNN",
    "uie_lightning.networks.baselines.waternet.WaterNet",
    "uie_lightning.networks.dual_attention.network.DualAttentionNet",
    "uie_lightning.networks.pcafa.network.PCAFANet",
}
_FASTER: dict[type, type[nn.Module]] = {
    nn.Conv2d: convolution.LayoutKeepingConv2d,
    EqualisedConv: convolution.LayoutKeepingEqualisedConv,
}
_FASTER_IN_ANY_LAYOUT: dict[type, type[nn.Module]] = {
    nn.Conv2d: convolution.FastConv2d,
    EqualisedConv: convolution.FastEqualisedConv,
    nn.GroupNorm: FastGroupNorm,
    nn.InstanceNorm2d: SafeInstanceNorm,
}

Changes = dict[nn.Module, type[nn.Module]]


@contextmanager
def fast_layers(*networks: nn.Module) -> Iterator[None]:
    """Within this block, layers change their class and keep their weights. Outputs differ only by rounding."""
    with changed_classes({layer: kind for network in networks for layer, kind in faster_classes(network).items()}):
        yield


@contextmanager
def changed_classes(changes: Changes) -> Iterator[None]:
    plain = {layer: type(layer) for layer in changes}
    for layer, kind in changes.items():
        layer.__class__ = kind
    try:
        yield
    finally:
        for layer, kind in plain.items():
            layer.__class__ = kind


def faster_classes(network: nn.Module) -> Changes:
    """A network that holds one of ours may use any of its maps, so only a loss's backbone counts as a part."""
    parts = [network] if _name(network) in _ANY_LAYOUT else [part for part in network.modules() if _name(part) == _VGG]
    in_any_layout = {layer for part in parts for layer in part.modules()}
    changes = {layer: _faster_class(layer, layer in in_any_layout) for layer in network.modules()}
    return {layer: kind for layer, kind in changes.items() if kind}


def _faster_class(layer: nn.Module, in_any_layout: bool) -> type[nn.Module] | None:
    if _name(layer) == "timm.models.swin_transformer.WindowAttention":
        from uie_lightning.speed.attention import FastWindowAttention

        return FastWindowAttention
    if in_any_layout and _name(layer) == "uie_lightning.networks.pcafa.fssam.FSSAM":
        from uie_lightning.speed.strips import FastFSSAM

        return FastFSSAM
    return (_FASTER_IN_ANY_LAYOUT if in_any_layout else _FASTER).get(type(layer))


def _name(module: nn.Module) -> str:
    return f"{type(module).__module__}.{type(module).__qualname__}"
