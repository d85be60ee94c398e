"""UGAN's generator (Fabbri, Islam and Sattar, ICRA 2018), as in the PyTorch port that PCAFA-Net's paper measured."""

from torch import nn

from uie_lightning.networks.baselines.pix2pix import UNet, down, up


class UGAN(UNet):
    """A U-Net with instance normalisation that halves the image `depth` times, with dropout from the fourth level."""

    def __init__(self, *, width: int = 64, depth: int = 8, dropout: float = 0.5) -> None:
        widths = [width * min(2**level, 8) for level in range(depth)]
        dropouts = [dropout if level >= 3 else 0 for level in range(depth)]
        encoder, decoder = [down(3, width)], []
        for level in range(1, depth):
            # The innermost map can be a single pixel, which has no statistics, and no skip is joined to it.
            norm, joined = (nn.Identity, 1) if level == depth - 1 else (nn.InstanceNorm2d, 2)
            encoder.append(down(widths[level - 1], widths[level], norm, dropouts[level]))
            decoder.append(up(joined * widths[level], widths[level - 1], nn.InstanceNorm2d, dropouts[level - 1]))
        super().__init__(encoder=encoder, decoder=decoder[::-1], width=width)
