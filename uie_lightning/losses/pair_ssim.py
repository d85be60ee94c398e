"""A structural loss for pixels that were sampled in pairs."""

from torch import Tensor, nn


class PairSSIMLoss(nn.Module):
    """SSIM's two dissimilarities, of brightness and of structure, over windows of two pixels: rows 2k and 2k + 1."""

    def forward(self, output: Tensor, target: Tensor) -> Tensor:
        (mean, swing), (target_mean, target_swing) = _pairs(output), _pairs(target)
        return (_dissimilarity(mean, target_mean, 0.01**2) + _dissimilarity(swing, target_swing, 0.03**2)).mean()


def _pairs(images: Tensor) -> tuple[Tensor, Tensor]:
    upper, lower = images[..., :-1:2, :], images[..., 1::2, :]
    return (upper + lower) / 2, (upper - lower) / 2


def _dissimilarity(first: Tensor, second: Tensor, constant: float) -> Tensor:
    return (first - second).square() / (first.square() + second.square() + constant)
