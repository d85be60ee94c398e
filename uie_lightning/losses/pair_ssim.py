"""A structural loss over windows that do not overlap, which suits sampled pixels and costs little."""

from torch import Tensor, nn


class PairSSIMLoss(nn.Module):
    """SSIM's two dissimilarities, of brightness and of structure. By default a window is a pair: rows 2k and 2k + 1."""

    def __init__(self, *, rows: int = 2, columns: int = 1) -> None:
        super().__init__()
        self.rows, self.columns = rows, columns

    def forward(self, output: Tensor, target: Tensor) -> Tensor:
        first, second = self._windows(output), self._windows(target)
        first_mean, second_mean = first.mean(0, keepdim=True), second.mean(0, keepdim=True)
        brightness = _dissimilarity(first_mean, second_mean, 0.01**2)
        return (brightness + _dissimilarity(first - first_mean, second - second_mean, 0.03**2)).mean()

    def _windows(self, images: Tensor) -> Tensor:
        """The pixels of each window along the first axis, where sums are fastest."""
        down, across = images.shape[2] // self.rows, images.shape[3] // self.columns
        whole = images[..., : down * self.rows, : across * self.columns]
        return whole.reshape(-1, self.rows, across, self.columns).permute(1, 3, 0, 2).contiguous().flatten(0, 1)


def _dissimilarity(first: Tensor, second: Tensor, constant: float) -> Tensor:
    return (first - second).square().mean(0) / ((first.square() + second.square()).mean(0) + constant)
