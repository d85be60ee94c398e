"""The distance between two images' features in a frozen, pretrained timm network."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self

import timm
import torch
from torch import Tensor, nn

from uie_lightning.errors import UserError

_DISTANCES = {"l1": nn.functional.l1_loss, "mse": nn.functional.mse_loss}
# The mean and spread that each recipe takes from images in [0, 1]; "backbone" uses those the weights were trained with.
_NORMALISATIONS = {"signed": (0.5, 0.5), "unit": (0.0, 1.0)}


class VGGLayers(nn.Module):
    """A VGG's outputs at layers named like conv4_4 (before any batch norm) or relu5_4. Later layers are dropped."""

    def __init__(self, features: nn.Sequential, layers: Sequence[str]) -> None:
        super().__init__()
        positions, block, number = {}, 1, 0
        for position, layer in enumerate(features):
            if isinstance(layer, nn.Conv2d):
                number += 1
                positions[f"conv{block}_{number}"] = position
            elif isinstance(layer, nn.ReLU):
                layer.inplace = False  # It would overwrite a convolution's output that was kept.
                positions[f"relu{block}_{number}"] = position
            elif isinstance(layer, nn.MaxPool2d):
                block, number = block + 1, 0
        if unknown := [layer for layer in layers if layer not in positions]:
            raise UserError(f"loss.perceptual.layers: this VGG has no {', '.join(unknown)}")
        self.taps = [positions[layer] for layer in layers]
        self.layers = nn.ModuleList(list(features)[: max(self.taps) + 1])

    def forward(self, features: Tensor) -> list[Tensor]:
        kept = {}
        for position, layer in enumerate(self.layers):
            features = layer(features)
            if position in self.taps:
                kept[position] = features
        return [kept[position] for position in self.taps]


class PerceptualLoss(nn.Module):
    """`layers` names VGG layers. Any other backbone gives as many of its deepest stages in their place."""

    def __init__(
        self,
        *,
        backbone: str = "vgg19.tv_in1k",
        weights_file: str | None = None,
        pretrained: bool = True,
        layers: Sequence[str] = ("relu5_4",),
        layer_weights: Sequence[float] = (1.0,),
        distance: Literal["l1", "mse"] = "mse",
        normalisation: Literal["backbone", "signed", "unit"] = "backbone",
    ) -> None:
        super().__init__()
        if len(layers) != len(layer_weights):
            raise UserError(f"loss.perceptual has {len(layers)} layers but {len(layer_weights)} layer_weights")
        self.layer_weights = list(layer_weights)
        self.distance = _DISTANCES[distance]
        build: Any = (
            partial(_pretrained, backbone, weights_file) if pretrained else partial(timm.create_model, backbone)
        )
        if backbone.startswith("vgg"):
            network = build()
            self.features: nn.Module = VGGLayers(network.features, layers)
        else:
            stages = tuple(range(-len(layers), 0))
            self.features = network = build(features_only=True, out_indices=stages)
        trained_with = network.pretrained_cfg["mean"], network.pretrained_cfg["std"]
        mean, spread = trained_with if normalisation == "backbone" else _NORMALISATIONS[normalisation]
        self.mean, self.spread = (torch.tensor(values).view(-1, 1, 1) for values in (mean, spread))
        _turn_into_constants(self.features.eval())

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """Every change of device or type passes through here, and PyTorch does not know of the constants."""
        for module in self.modules():
            vars(module).update({name: fn(value) for name, value in vars(module).items() if isinstance(value, Tensor)})
        return super()._apply(fn, recurse)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.features.eval()
        return self

    def forward(self, output: Tensor, target: Tensor) -> Tensor:
        with torch.no_grad():
            wanted = self.features((target - self.mean) / self.spread)
        found = self.features((output - self.mean) / self.spread)
        layers = zip(self.layer_weights, found, wanted, strict=True)
        return torch.stack([weight * self.distance(a.float(), b.float()) for weight, a, b in layers]).sum()


def _pretrained(backbone: str, weights_file: str | None, **options: Any) -> Any:
    if weights_file is None:
        print(f"Feature loss: {backbone}, which is downloaded from Hugging Face on first use.", file=sys.stderr)
    elif not Path(weights_file).expanduser().is_file():
        raise UserError(f"{weights_file}: no such file (loss.perceptual.weights_file)")
    else:
        options["pretrained_cfg_overlay"] = {"file": str(Path(weights_file).expanduser())}
    try:
        return timm.create_model(backbone, pretrained=True, **options)
    except Exception as error:  # timm, the hub client and torch.load share no narrower class.
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise UserError(
            f"the feature loss could not load {weights_file or backbone} ({cause}). "
            "Give a local copy with loss.perceptual.weights_file=FILE, choose another timm network with "
            "loss.perceptual.backbone=resnet18.a1_in1k, or drop the term with loss.perceptual.weight=0"
        ) from error


def _turn_into_constants(network: nn.Module) -> None:
    """Plain attributes reach no optimiser and no checkpoint, and DDP does not broadcast them at every step."""
    for module in network.modules():
        for name, tensor in [*module.named_parameters(recurse=False), *module.named_buffers(recurse=False)]:
            delattr(module, name)
            setattr(module, name, tensor.detach())
