"""Water-Net (Li et al., IEEE TIP 2020)."""

import torch
from kornia.color import lab_to_rgb, rgb_to_lab
from torch import Tensor, nn

from uie_lightning.networks.baselines.pix2pix import initialise
from uie_lightning.networks.classical.histogram import CLAHE_TILES, equalise_lightness, white_balance
from uie_lightning.networks.contract import ImageNetwork


class WaterNet(ImageNetwork):
    """Refines white-balanced, equalised and gamma-corrected copies of the image and sums them by learned confidence.

    The copies are derived inside the network, so a caller passes only the raw image. `weak_clahe` equalises as
    the PyTorch port does, which that port's weights expect.
    """

    def __init__(self, *, width: int = 32, weak_clahe: bool = False) -> None:
        super().__init__(minimum=CLAHE_TILES)
        self.weak_clahe = weak_clahe
        wide, middle = 4 * width, 2 * width
        self.confidence = nn.Sequential(
            *_stack(12, (7, wide), (5, wide), (3, wide), (1, middle), (7, middle), (5, middle), (3, middle)),
            nn.Conv2d(middle, 3, 3, padding=1),
            nn.Sigmoid(),
        )
        self.refiners = nn.ModuleList(_stack(6, (7, width), (5, width), (3, 3)) for _ in range(3))
        initialise(self)

    def enhance(self, images: Tensor) -> Tensor:
        copies = derive_inputs(images, weak_clahe=self.weak_clahe)
        confidence = self.confidence(torch.cat([images, *copies], dim=1))
        refined = [refine(torch.cat([images, copy], dim=1)) for refine, copy in zip(self.refiners, copies, strict=True)]
        return (torch.stack(refined, dim=1) * confidence[:, :, None]).sum(1)


def derive_inputs(images: Tensor, *, weak_clahe: bool = False) -> list[Tensor]:
    """The white-balanced, equalised and gamma-corrected copies. They are data, so no gradient passes through them."""
    images = images.detach().float().clamp(0, 1)
    return [
        white_balance(images),
        lab_to_rgb(equalise_lightness(rgb_to_lab(images).float(), weak=weak_clahe)),
        images**0.7,
    ]


def _stack(inputs: int, *kernels_and_widths: tuple[int, int]) -> nn.Sequential:
    layers = nn.Sequential()
    for kernel, outputs in kernels_and_widths:
        layers.extend([nn.Conv2d(inputs, outputs, kernel, padding="same"), nn.ReLU()])
        inputs = outputs
    return layers
