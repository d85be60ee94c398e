"""Running a network on the faster forms of its layers."""

from collections.abc import Iterator
from contextlib import contextmanager

from torch import nn

from uie_lightning.networks.baselines.equalised import EqualisedConv
from uie_lightning.speed.convolution import FastConv2d, FastEqualisedConv, LayoutKeepingConv2d
from uie_lightning.speed.normalisation import FastGroupNorm, SafeInstanceNorm

_FASTER: dict[type, type[nn.Module]] = {
    EqualisedConv: FastEqualisedConv,
    nn.GroupNorm: FastGroupNorm,
    nn.InstanceNorm2d: SafeInstanceNorm,
}


@contextmanager
def fast_layers(*networks: nn.Module) -> Iterator[None]:
    """Within this block, layers change their class and keep their weights. Outputs differ only by rounding."""
    changes = [
        (layer, type(layer), faster)
        for network in networks
        for layer in network.modules()
        if (faster := _faster_class(layer, network))
    ]
    for layer, _, faster in changes:
        layer.__class__ = faster
    try:
        yield
    finally:
        for layer, plain, _ in changes:
            layer.__class__ = plain


def _faster_class(layer: nn.Module, network: nn.Module) -> type[nn.Module] | None:
    kind = type(layer)
    if kind is nn.Conv2d:
        return FastConv2d if type(network).__module__.startswith("uie_lightning.") else LayoutKeepingConv2d
    # By name, because importing timm takes seconds.
    if (kind.__module__, kind.__name__) == ("timm.models.swin_transformer", "WindowAttention"):
        from uie_lightning.speed.attention import FastWindowAttention

        return FastWindowAttention
    return _FASTER.get(kind)
