"""Mean teacher: learning from pictures that have no references."""

import torch
from torch import Tensor, nn


class Consistency(nn.Module):
    """The network, shown a disturbed copy of a picture, should give what its average gives for the picture itself."""

    def __init__(self, *, colour: float = 0.1, noise: float = 0.01) -> None:
        """Each channel's gain changes by up to `colour`, and `noise` is the spread of what is added to each pixel."""
        super().__init__()
        self.colour = colour
        self.noise = noise

    def forward(
        self, output: Tensor, target: Tensor, *, unlabelled: Tensor, network: nn.Module, teacher: nn.Module
    ) -> Tensor:
        with torch.no_grad():
            wanted = teacher(unlabelled).float().clamp(0, 1)
        gains = 1 + self.colour * (2 * torch.rand_like(unlabelled[..., :1, :1]) - 1)
        disturbed = (gains * unlabelled + self.noise * torch.randn_like(unlabelled)).clamp(0, 1)
        return nn.functional.l1_loss(network(disturbed).float(), wanted)
