"""Per-pixel losses that torch lacks."""

from torch import Tensor, nn


class Charbonnier(nn.Module):
    """The mean of √(difference² + ε²): L1 with a smooth minimum."""

    def __init__(self, *, epsilon: float = 1e-3) -> None:
        super().__init__()
        self.epsilon = epsilon

    def forward(self, output: Tensor, target: Tensor) -> Tensor:
        return ((output - target).square() + self.epsilon**2).sqrt().mean()


class L1(nn.Module):
    """The mean absolute difference; with `signed`, between images mapped to [−1, 1], which doubles it."""

    def __init__(self, *, signed: bool = False) -> None:
        super().__init__()
        self.scale = 2 if signed else 1

    def forward(self, output: Tensor, target: Tensor) -> Tensor:
        return self.scale * nn.functional.l1_loss(output, target)
