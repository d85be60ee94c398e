"""PCAFA-Net: Cheng et al., Sensors 25(6):1861, 2025. docs/papers.md lists the choices that the paper leaves open."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from uie_lightning.networks.contract import ImageNetwork
from uie_lightning.networks.pcafa.acram import ACRAM
from uie_lightning.networks.pcafa.agsm import AGSM
from uie_lightning.networks.pcafa.fssam import FSSAM


def _normalised(convolution: nn.Conv2d | nn.ConvTranspose2d, *after: nn.Module) -> nn.Sequential:
    nn.init.normal_(convolution.weight, std=0.02)
    # One group per channel is instance normalisation, and has kernels for channels-last maps.
    channels = convolution.out_channels
    return nn.Sequential(convolution, nn.GroupNorm(channels, channels, affine=False), *after)


def _reflecting(in_channels: int, out_channels: int, size: int, *, bias: bool = False) -> nn.Conv2d:
    return nn.Conv2d(in_channels, out_channels, size, padding=size // 2, padding_mode="reflect", bias=bias)


class ResidualBlock(nn.Module):
    def __init__(self, channels: int, *, dropout: float) -> None:
        super().__init__()
        self.first = _normalised(_reflecting(channels, channels, 3), nn.ReLU(), nn.Dropout(dropout))
        self.second = _normalised(_reflecting(channels, channels, 3))

    def forward(self, features: Tensor) -> Tensor:
        return features + self.second(self.first(features))


class ColourSkip(nn.Module):
    """The input plus a mix, at first zero, of its pixels and its mean colour.

    Instance norms hide the mean colour from the trunk, so a plain skip would pass on a cast that nothing can measure.
    """

    def __init__(self) -> None:
        super().__init__()
        self.pixel_mix = nn.Parameter(torch.zeros(3, 3, 1, 1))
        self.mean_mix = nn.Parameter(torch.zeros(3, 3, 1, 1))

    def forward(self, images: Tensor) -> Tensor:
        mean = images.mean((2, 3), keepdim=True)
        return images + functional.conv2d(images, self.pixel_mix) + functional.conv2d(mean, self.mean_mix)


class PCAFANet(ImageNetwork):
    """With `skip`, the network adds a correction that starts at zero to its input; the paper has no such path."""

    def __init__(
        self,
        *,
        width: int = 64,
        blocks: int = 30,
        agsm: bool = True,
        acram: bool = True,
        fssam: bool = True,
        colour_spaces: Sequence[str] = ("rgb", "lab", "hsi"),
        agsm_width: int = 16,
        fssam_shortcut: bool = False,
        dropout: float = 0.0,
        skip: bool = False,
    ) -> None:
        # The longest strip reflects five pixels at a quarter of the size.
        super().__init__(multiple=4, minimum=24, signed=True)
        if width < 2 or width % 2:
            raise ValueError(f"width must be even and positive, not {width}")

        def stage(convolution: nn.Conv2d | nn.ConvTranspose2d, activation: nn.Module) -> nn.Sequential:
            attention = [FSSAM(convolution.out_channels, shortcut=fssam_shortcut)] if fssam else []
            return _normalised(convolution, activation, *attention)

        self.skip = ColourSkip() if skip else None
        self.agsm = AGSM(width=agsm_width) if agsm else nn.Identity()
        self.acram = ACRAM(colour_spaces=colour_spaces) if acram else nn.Identity()
        self.erfl = _normalised(_reflecting(3 * len(colour_spaces) if acram else 3, width, 7), nn.ReLU())
        self.down = nn.Sequential(
            *(stage(nn.Conv2d(c, 2 * c, 4, 2, 1, bias=False), nn.LeakyReLU(0.2)) for c in (width, 2 * width))
        )
        self.blocks = nn.Sequential(*(ResidualBlock(4 * width, dropout=dropout) for _ in range(blocks)))
        self.up = nn.Sequential(
            *(stage(nn.ConvTranspose2d(2 * c, c, 4, 2, 1, bias=False), nn.ReLU()) for c in (2 * width, width))
        )
        self.pusl = _reflecting(width, 3, 7, bias=True)
        for parameter in self.pusl.parameters():
            nn.init.normal_(parameter, std=0.0 if skip else 0.02)

    def enhance(self, images: Tensor) -> Tensor:
        features = self.erfl(self.acram(self.agsm(images)))
        output = self.pusl(self.up(self.blocks(self.down(features))))
        return output.tanh() if self.skip is None else self.skip(images) + output
