"""Augmentation that shows a colour-correcting network other waters, and pictures that it should leave alone."""

import torch
from torch import Tensor


class WaterJitter:
    """Replaces a share of a batch's pairs with each of six kinds. None moves a pixel.

    - `balanced`: the reference is also the input.
    - `filtered`: the input is partly corrected already, as by a red filter.
    - `swapped`: the reference is seen through the water of the batch's previous pair.
    - `dark`: the input is underexposed, and the target recovers only half of the lost stops, which limits noise.
    - `open_water`: a featureless ramp between the input's top and bottom colours, to be left as it is.
    - `no_red`: red is lost, and lowest where the scene is brightest, as a camera's colour matrix leaves it at depth.
    """

    def __init__(
        self,
        *,
        balanced: float = 0.07,
        filtered: float = 0.085,
        swapped: float = 0.05,
        dark: float = 0.03,
        open_water: float = 0.02,
        no_red: float = 0.05,
    ) -> None:
        shares = torch.tensor([balanced, filtered, swapped, dark, open_water, no_red])
        if shares.min() < 0 or shares.sum() > 1:
            raise ValueError("the shares must not be negative, and must add up to at most 1")
        self.bounds = shares.cumsum(0)

    def __call__(self, inputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        kinds = torch.bucketize(torch.rand(len(inputs)), self.bounds, right=True).tolist()
        pairs = []
        for index, (kind, amount) in enumerate(zip(kinds, torch.rand(len(inputs)).tolist(), strict=True)):
            image, target = inputs[index], targets[index]
            match kind:
                case 0:
                    image = target
                case 1:
                    image = image.lerp(target, amount)
                case 2:
                    image = _through_water(target, inputs[index - 1], targets[index - 1])
                case 3:
                    exposure = 0.08 + 0.27 * amount
                    image, target = image * exposure, target * exposure**0.5
                case 4:
                    image = target = _ramp(image)
                case 5:
                    image = _without_red(image, amount)
            pairs.append((image, target))
        images, references = zip(*pairs, strict=True)
        return torch.stack(images), torch.stack(references)


def _through_water(scene: Tensor, murky: Tensor, clear: Tensor) -> Tensor:
    """Give `scene` the transmission and backscatter, per channel, that take `clear` to `murky`."""
    (murky_spread, murky_mean), (spread, mean) = (torch.std_mean(x, (1, 2), keepdim=True) for x in (murky, clear))
    return ((scene - mean) * murky_spread / spread.clamp_min(1e-3) + murky_mean).clamp(0, 1)


def _ramp(image: Tensor) -> Tensor:
    rows = image.mean(2, keepdim=True)
    depth = torch.linspace(0, 1, image.shape[1], device=image.device, dtype=image.dtype)[:, None]
    return rows[:, :1].lerp(rows[:, -1:], depth).expand_as(image)


def _without_red(image: Tensor, amount: float) -> Tensor:
    red, green, blue = image
    return torch.stack([(amount * (red / 2 - 0.6 * (green - green.mean()))).clamp(0, 1), green, blue])
