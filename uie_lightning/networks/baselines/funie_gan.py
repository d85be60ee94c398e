"""FUnIE-GAN's generator (Islam, Xia and Sattar, IEEE RA-L 2020), as in the authors' PyTorch version."""

from functools import partial

from torch import nn

from uie_lightning.networks.baselines.pix2pix import UNet, down, up


class FUnIEGAN(UNet):
    """A five-level U-Net with batch normalisation."""

    def __init__(self, *, width: int = 32) -> None:
        norm = partial(nn.BatchNorm2d, momentum=0.8)
        middle, wide = 4 * width, 8 * width
        super().__init__(
            encoder=[
                down(3, width),
                down(width, middle, norm),
                down(middle, wide, norm),
                down(wide, wide, norm),
                down(wide, wide),
            ],
            decoder=[
                up(wide, wide, norm),
                up(2 * wide, wide, norm),
                up(2 * wide, middle, norm),
                up(2 * middle, width, norm),
            ],
            width=width,
        )
