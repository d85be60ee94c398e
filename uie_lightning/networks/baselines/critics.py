"""The GANs' critics. Each scores patches of a candidate, given as a list of [0, 1] images with the finest first."""

from functools import partial
from itertools import pairwise

import torch
from torch import Tensor, nn

from uie_lightning.networks.baselines.equalised import EqualisedConv, image_inlet
from uie_lightning.networks.baselines.pix2pix import Norm, down, even_conv, initialise
from uie_lightning.networks.contract import resize


class PatchCritic(nn.Module):
    """The critic of FUnIE-GAN, UGAN and PUGAN. It sees the condition too, unless `condition_channels` is 0."""

    def __init__(self, *, width: int = 64, condition_channels: int = 0, batch_norm: bool = False) -> None:
        super().__init__()
        self.conditional = condition_channels > 0
        # A critic only ever runs in training, so running statistics would never be read.
        norm: Norm = partial(nn.BatchNorm2d, track_running_stats=False) if batch_norm else nn.InstanceNorm2d
        self.layers = nn.Sequential(
            down(3 + condition_channels, width, bias=True),
            *(down(factor * width, 2 * factor * width, norm, bias=True) for factor in (1, 2, 4)),
            even_conv(8 * width, 1, bias=False),
        )
        initialise(self)

    def forward(self, candidate: list[Tensor], condition: Tensor) -> Tensor:
        images = torch.cat([candidate[0], condition], dim=1) if self.conditional else candidate[0]
        return self.layers(images * 2 - 1)


class MultiScaleCritic(nn.Module):
    """The U-shape Transformer's critic, which takes in the candidate and the raw image at each of four sizes."""

    def __init__(self, *, width: int = 64) -> None:
        super().__init__()
        widths = [width, 2 * width, 4 * width, 8 * width]
        self.stem = nn.Sequential(image_inlet(6, width), _critic_stage(width, width))
        self.candidate_inlets = nn.ModuleList(image_inlet(3, inputs // 2) for inputs in widths[:-1])
        self.condition_inlets = nn.ModuleList(image_inlet(3, inputs // 2) for inputs in widths[:-1])
        self.stages = nn.ModuleList(_critic_stage(2 * inputs, outputs) for inputs, outputs in pairwise(widths))
        self.head = nn.Sequential(
            EqualisedConv(widths[-1] + 1, widths[-1], 3, padding=1),
            nn.LeakyReLU(0.2),
            EqualisedConv(widths[-1], widths[-1], 4, stride=2, padding=1),
            nn.LeakyReLU(0.2),
            EqualisedConv(widths[-1], 1, 1),
        )

    def forward(self, candidate: list[Tensor], condition: Tensor) -> Tensor:
        raw = [resize(condition, *images.shape[-2:]) for images in candidate]
        features = self.stem(torch.cat([candidate[0], raw[0]], dim=1))
        for level, stage in enumerate(self.stages):
            inlets = self.candidate_inlets[level](candidate[level + 1]), self.condition_inlets[level](raw[level + 1])
            features = stage(torch.cat([features, *inlets], dim=1))
        batch_spread = (features.float().var(0, correction=0) + 1e-8).sqrt().mean()
        return self.head(torch.cat([features, batch_spread.expand_as(features[:, :1])], dim=1))


def _critic_stage(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        EqualisedConv(inputs, outputs, 3, padding=1),
        nn.LeakyReLU(0.2),
        EqualisedConv(outputs, outputs, 3, padding=1),
        nn.LeakyReLU(0.2),
        nn.AvgPool2d(2),
    )
