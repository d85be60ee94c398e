"""Generated test pictures. They come from the demo's reefs and the papers' water, on which no shipped model trains."""

from collections.abc import Iterator

import numpy as np
import torch
import yaml
from kornia.color import linear_rgb_to_rgb, rgb_to_linear_rgb

from uie_lightning.configs import CONFIG_FOLDER
from uie_lightning.data.synthesis.demo import Reef
from uie_lightning.imaging.chart import CHART
from uie_lightning.imaging.colour import quantise
from uie_lightning.imaging.formation import underwater
from uie_lightning.metrics.patches import Patch

_PATCH, _GAP = 18, 4
# In metres: below the surface, to the chart, and to the end of the reef.
_DEPTH, _NEAREST, _FARTHEST = 3, 1.5, 6.0
# In linear light: open water beside a white board, and the mean that the camera gives its strongest channel.
_WATER_BRIGHTNESS, _METERED = 0.3, 0.3


def charts_under_water(seed: int = 0) -> Iterator[tuple[np.ndarray, list[Patch]]]:
    """A colour chart before a reef, in each of the ten Jerlov types of water."""
    waters = yaml.safe_load((CONFIG_FOLDER / "water" / "jerlov.yaml").read_text(encoding="utf-8"))
    for number, water in enumerate(waters.values(), seed):
        scene, depth = map(np.array, Reef(number).draw())
        side, step = len(scene), _PATCH + _GAP
        top, left = np.random.default_rng(number).integers((side // 3, 0), (side - 5 * step, side - 7 * step))
        card = np.s_[top : top + 4 * step + _GAP, left : left + 6 * step + _GAP]
        scene[card], depth[card] = 30, 0
        patches = []
        for row, colours in enumerate(CHART):
            for column, colour in enumerate(colours):
                y, x = top + _GAP + row * step, left + _GAP + column * step
                scene[y : y + _PATCH, x : x + _PATCH] = colour
                patches.append(Patch((x + _PATCH / 2) / side, (y + _PATCH / 2) / side, colour=colour))
        distance = _NEAREST + (_FARTHEST - _NEAREST) * torch.from_numpy(depth)[None] / 255
        energy, background = (torch.tensor(water[key]).mean(0) for key in ("residual_energy", "background"))
        lit = rgb_to_linear_rgb(torch.from_numpy(scene).permute(2, 0, 1) / 255) * energy[:, None, None] ** _DEPTH
        light = underwater(lit, distance, energy, _WATER_BRIGHTNESS * background)
        seen = linear_rgb_to_rgb(light * _METERED / light.mean((1, 2)).max())
        yield quantise(seen).permute(1, 2, 0).contiguous().numpy(), patches


def subjects_on_black(seed: int = 0, count: int = 8) -> Iterator[np.ndarray]:
    """Ever more of a reef in a torch's beam, in water that is nearly black."""
    for number in range(count):
        scene, random = np.array(Reef(seed + number).draw()[0]), np.random.default_rng(seed + number)
        rows, columns = np.indices(scene.shape[:2]) / len(scene)
        reach = np.hypot(rows - 0.55, columns - 0.5) / (0.1 + 0.25 * number / count)
        beam = (4 * (1 - reach)).clip(0, 1)[..., None]
        water = np.sort(random.uniform(0, 18, 3)) + random.normal(0, 1.5, scene.shape)
        yield (beam * scene + (1 - beam) * water).round().clip(0, 255).astype(np.uint8)
