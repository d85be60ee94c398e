"""Augmentation that shows a colour-correcting network other waters, and pictures that it should leave alone."""

import torch
from torch import Tensor

_DARK_TARGET = 0.27
_MOST_BOARDS = 3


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


class DiveJitter:
    """Varies exposure, and stands white boards in some of the pictures that have lost their red.

    `exposure` is the most by which an input is scaled either way. Its target stays, so the answer must too, unless
    the pair is dark or to be left alone. The `water` jitter acts only on the other pairs.
    """

    def __init__(self, *, exposure: float = 1.3, boards: float = 0.4, water: WaterJitter | None = None) -> None:
        self.exposure, self.boards, self.water = exposure, boards, water

    def __call__(self, inputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        means, target_means = inputs.mean((2, 3)), targets.mean((2, 3))
        is_kept = ((means - target_means).abs().amax(1) < 1e-4) | (target_means.mean(1) < _DARK_TARGET)
        if self.water is not None and not is_kept.all():
            inputs, targets = inputs.clone(), targets.clone()
            inputs[~is_kept], targets[~is_kept] = self.water(inputs[~is_kept], targets[~is_kept])
        factors = self.exposure ** (torch.rand_like(means[:, 0]) - torch.rand_like(means[:, 0]))
        inputs = (inputs * factors.view(-1, 1, 1, 1)).clamp(0, 1)
        targets = (targets * factors.where(is_kept, 1).view(-1, 1, 1, 1)).clamp(0, 1)
        has_lost_red = ~is_kept & (means[:, 0] < 0.5 * means[:, 1])
        for index in (has_lost_red & (torch.rand_like(factors) < self.boards)).nonzero()[:, 0].tolist():
            for _ in range(int(torch.randint(1, _MOST_BOARDS + 1, ()))):
                _stand_board(inputs[index], targets[index])
        return inputs, targets


def _stand_board(image: Tensor, target: Tensor) -> None:
    """A board is brighter than the floor around it, in the same light. Works in place on a thumbnail and its sample."""
    side = image.shape[1]
    down, across, tall, wide, gain, red, blue = torch.rand(7).tolist()
    tall, wide = 2 + int(tall**2 * side / 8), 2 + int(tall * wide * side / 8)
    top, left = int((0.2 + 0.8 * down) * (side - tall)), int(across * (side - wide))
    floor = (
        image[:, side // 2 :, :side].mean((1, 2)).lerp(image[:, top : top + tall, left : left + wide].mean((1, 2)), 0.8)
    )
    gain = 1.2 + 0.7 * gain
    # Sand is yellower than a board, and a camera's colour matrix can leave a bright cyan with no red at all.
    board = (floor * floor.new_tensor([gain * 1.5 * red, gain, gain * (1 + 0.15 * blue)])).clamp(0, 1)
    white = min(0.97, max(0.8, gain * float(target[:, side // 2 :].mean())))
    sampled = side + (left + wide // 2) * (image.shape[2] - side) // side
    for columns in (slice(left, left + wide), slice(sampled, sampled + 1)):
        image[:, top : top + tall, columns], target[:, top : top + tall, columns] = board[:, None, None], white
