"""The untouched input, as a method."""

from torch import Tensor

from uie_lightning.networks.contract import ImageNetwork


class Identity(ImageNetwork):
    def enhance(self, images: Tensor) -> Tensor:
        return images
