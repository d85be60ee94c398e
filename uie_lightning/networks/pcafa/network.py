"""PCAFA-Net: Cheng et al., Sensors 25(6):1861, 2025. docs/papers.md lists the choices that the paper leaves open."""

from collections.abc import Sequence
from typing import Literal, get_args

import torch
from torch import Tensor, nn
from torch.nn import functional

from uie_lightning.networks.contract import ImageNetwork
from uie_lightning.networks.pcafa.acram import ACRAM
from uie_lightning.networks.pcafa.agsm import AGSM
from uie_lightning.networks.pcafa.fssam import FSSAM
from uie_lightning.networks.pcafa.initialisation import mirror

Norm = Literal["layer", "instance"]


def _normalised(
    convolution: nn.Conv2d | nn.ConvTranspose2d, norm: Norm, *after: nn.Module, gain: float = 1.0
) -> nn.Sequential:
    nn.init.normal_(convolution.weight, std=0.02)
    channels = convolution.out_channels
    normalisation = nn.GroupNorm(1 if norm == "layer" else channels, channels, affine=norm == "layer")
    if normalisation.affine:
        nn.init.constant_(normalisation.weight, gain)
    return nn.Sequential(convolution, normalisation, *after)


def _reflecting(in_channels: int, out_channels: int, size: int, *, bias: bool = False) -> nn.Conv2d:
    return nn.Conv2d(in_channels, out_channels, size, padding=size // 2, padding_mode="reflect", bias=bias)


class ResidualBlock(nn.Module):
    def __init__(self, channels: int, *, norm: Norm, dropout: float) -> None:
        super().__init__()
        self.first = _normalised(_reflecting(channels, channels, 3), norm, nn.ReLU(), nn.Dropout(dropout))
        # With a gain of one, each of thirty blocks would add unit variance whatever its weights were.
        self.second = _normalised(_reflecting(channels, channels, 3), norm, gain=0.0)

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
    """`norm` is over all of an image's channels, with learned gains, or over each alone, which hides the colour cast.

    With `skip`, the network adds a correction that starts at zero to its input; the paper has no such path.
    """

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
        norm: Norm = "layer",
        dropout: float = 0.0,
        skip: bool = False,
    ) -> None:
        # The longest strip reflects five pixels at a quarter of the size.
        super().__init__(multiple=4, minimum=24, signed=True)
        if width < 2 or width % 2:
            raise ValueError(f"width must be even and positive, not {width}")
        if norm not in get_args(Norm):
            raise ValueError(f"norm must be layer or instance, not {norm}")

        def stage(convolution: nn.Conv2d | nn.ConvTranspose2d, activation: nn.Module) -> nn.Sequential:
            attention = [FSSAM(convolution.out_channels, shortcut=fssam_shortcut)] if fssam else []
            return _normalised(convolution, norm, activation, *attention)

        self.skip = ColourSkip() if skip else None
        self.agsm = AGSM(width=agsm_width) if agsm else nn.Identity()
        self.acram = ACRAM(colour_spaces=colour_spaces) if acram else nn.Identity()
        erfl = _reflecting(3 * len(colour_spaces) if acram else 3, width, 7)
        falling = [nn.Conv2d(c, 2 * c, 4, 2, 1, bias=False) for c in (width, 2 * width)]
        rising = [nn.ConvTranspose2d(2 * c, c, 4, 2, 1, bias=False) for c in (width, 2 * width)]
        self.erfl = _normalised(erfl, norm, nn.ReLU())
        self.down = nn.Sequential(*(stage(layer, nn.LeakyReLU(0.2)) for layer in falling))
        self.blocks = nn.Sequential(*(ResidualBlock(4 * width, norm=norm, dropout=dropout) for _ in range(blocks)))
        self.up = nn.Sequential(*(stage(layer, nn.ReLU()) for layer in reversed(rising)))
        self.pusl = _reflecting(width, 3, 7, bias=True)
        for parameter in self.pusl.parameters():
            nn.init.zeros_(parameter)
        if not skip:
            mirror(erfl.weight, [c.weight for c in falling], [c.weight for c in rising], self.pusl.weight)

    def enhance(self, images: Tensor) -> Tensor:
        features = self.erfl(self.acram(self.agsm(images)))
        # Under mixed precision the blocks' sum stays in float32: thirty roundings would more than double the noise.
        output = self.pusl(self.up(self.blocks(self.down(features).to(images.dtype))))
        return output.tanh() if self.skip is None else self.skip(images) + output
