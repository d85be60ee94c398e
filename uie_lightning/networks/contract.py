"""The image contract: float RGB in [0, 1], N×3×H×W, any size in and the same size out."""

from typing import Any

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

    def enhance(self, images: Tensor) -> Tensor | dict[str, Any]:
        """The picture; or the picture as `output`, among other maps or lists of maps that a loss may ask for."""
        raise NotImplementedError

    def forward(self, images: Tensor) -> Tensor:
        return self.outputs(images)["output"]

    def outputs(self, images: Tensor) -> dict[str, Any]:
        height, width = images.shape[-2:]
        if self.fixed_size is not None:
            outputs = self._enhance_in_range(resize(images, self.fixed_size, self.fixed_size))
            return outputs | {"output": resize(outputs["output"], height, width)}
        if self.multiple == self.minimum == 1:
            return self._enhance_in_range(images)
        rows, columns = self._padded(height), self._padded(width)
        outputs = self._enhance_in_range(functional.pad(images, (0, columns - width, 0, rows - height), "replicate"))

        def cropped(maps: Any) -> Any:
            if isinstance(maps, list | tuple):
                return [cropped(part) for part in maps]
            if not isinstance(maps, Tensor) or maps.ndim != 4:
                return maps
            return maps[..., : -(-maps.shape[2] * height // rows), : -(-maps.shape[3] * width // columns)]

        picture = outputs.pop("output")[..., :height, :width]
        return {name: cropped(maps) for name, maps in outputs.items()} | {"output": picture}

    def _enhance_in_range(self, images: Tensor) -> dict[str, Any]:
        result = self.enhance(images * 2 - 1 if self.signed else images)
        outputs = dict(result) if isinstance(result, dict) else {"output": result}
        return outputs | {"output": (outputs["output"] + 1) / 2} if self.signed else outputs

    def _padded(self, side: int) -> int:
        return (max(side, self.minimum) + self.multiple - 1) // self.multiple * self.multiple


def resize(images: Tensor, height: int, width: int) -> Tensor:
    if images.shape[-2:] == (height, width):
        return images
    # A CPU cannot antialias bfloat16.
    images = images.float() if images.element_size() < 4 else images
    return functional.interpolate(images, size=(height, width), mode="bilinear", antialias=True)
