"""The image contract: float RGB in [0, 1], N×3×H×W, any size in and the same size out."""

from torch import Tensor, nn
from torch.nn import functional


class ImageNetwork(nn.Module):
    """Meets the contract on behalf of a subclass, whose `enhance` sees only the sizes and range that it asks for.

    Outputs are not clamped, because a clamp would stop the gradient of every pixel that overshoots.
    """

    def __init__(
        self, *, multiple: int = 1, minimum: int = 1, fixed_size: int | None = None, signed: bool = False
    ) -> None:
        """Sides are padded to `minimum` and to a `multiple`, or resized to `fixed_size`; `signed` means [−1, 1]."""
        super().__init__()
        self.multiple = multiple
        self.minimum = minimum
        self.fixed_size = fixed_size
        self.signed = signed

    def enhance(self, images: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, images: Tensor) -> Tensor:
        height, width = images.shape[-2:]
        if self.fixed_size is not None:
            return resize(self._enhance_in_range(resize(images, self.fixed_size, self.fixed_size)), height, width)
        if self.multiple == self.minimum == 1:
            return self._enhance_in_range(images)
        padding = (0, self._padded(width) - width, 0, self._padded(height) - height)
        return self._enhance_in_range(functional.pad(images, padding, mode="replicate"))[..., :height, :width]

    def _enhance_in_range(self, images: Tensor) -> Tensor:
        return (self.enhance(images * 2 - 1) + 1) / 2 if self.signed else self.enhance(images)

    def _padded(self, side: int) -> int:
        return (max(side, self.minimum) + self.multiple - 1) // self.multiple * self.multiple


def resize(images: Tensor, height: int, width: int) -> Tensor:
    if images.shape[-2:] == (height, width):
        return images
    # A CPU cannot antialias bfloat16.
    images = images.float() if images.element_size() < 4 else images
    return functional.interpolate(images, size=(height, width), mode="bilinear", antialias=True)
