"""UGAN-P's gradient difference loss."""

from torch import Tensor, nn


class GradientDifference(nn.Module):
    """The mean of ||∇target| − |∇output|| over vertical and horizontal neighbours, which penalises blur."""

    def forward(self, output: Tensor, target: Tensor) -> Tensor:
        down, across = ((target.diff(dim=axis).abs() - output.diff(dim=axis).abs()).abs().mean() for axis in (2, 3))
        return (down + across) / 2
