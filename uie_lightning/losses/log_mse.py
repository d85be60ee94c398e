"""A loss that follows mean PSNR."""

from torch import Tensor, nn


class LogMSE(nn.Module):
    """The mean logarithm of each image's squared error, so a few odd references cannot dominate a batch.

    `floor` stops images that are already nearly right from dominating it instead.
    """

    def __init__(self, *, floor: float = 1e-3) -> None:
        super().__init__()
        self.floor = floor

    def forward(self, output: Tensor, target: Tensor) -> Tensor:
        return ((output - target).square().mean((1, 2, 3)) + self.floor).log().mean()
