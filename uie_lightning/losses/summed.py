"""The U-shape Transformer's pixel loss."""

from torch import Tensor, nn


class SummedError(nn.Module):
    """|difference| to the `power`, summed over each image and averaged over the batch, so it grows with image size."""

    def __init__(self, *, power: int = 2) -> None:
        super().__init__()
        self.power = power

    def forward(self, output: Tensor, target: Tensor) -> Tensor:
        return (output - target).abs().pow(self.power).sum() / len(output)
