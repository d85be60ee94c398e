"""Reef scenes with depth, drawn by the project so that it runs without any download."""

import colorsys
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from uie_lightning.data.synthesis.source import SyntheticSource
from uie_lightning.media.atomic import atomic_path
from uie_lightning.media.cache_folder import cache_folder

_SIDE = 384
Colour = tuple[int, ...]


def demo(*, scenes: int, **synthesis: Any) -> SyntheticSource:
    root = Path(cache_folder(), f"demo-1-{scenes}")
    for number in range(scenes):
        paths = [root / kind / f"reef-{number:04}.png" for kind in ("images", "depths")]
        if not all(map(Path.exists, paths)):
            for picture, path in zip(Reef(number).draw(), paths, strict=True):
                with atomic_path(path) as partial:
                    picture.save(partial, compress_level=1)
    return SyntheticSource(root=root, name="demo", full_size=scenes, **synthesis)


class Reef:
    """A sandy slope with rocks, corals and fish, painted from the farthest to the nearest."""

    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.horizon = self.random.uniform(0.1, 0.4) * _SIDE
        rows = np.arange(_SIDE)[:, None].repeat(_SIDE, axis=1)
        nearness = ((rows - self.horizon) / (_SIDE - self.horizon)).clip(0, 1)
        sand = np.array(self._colour(self.random.uniform(0.08, 0.14), 0.3, 0.85))
        cliff = np.array(self._colour(self.random.uniform(0.5, 0.65), 0.35, 0.5))
        ground = cliff + (sand - cliff) * (4 * nearness).clip(0, 1)[..., None]
        self.image = Image.fromarray(ground.astype(np.uint8))
        self.depth = Image.fromarray(self._depth_level(nearness).astype(np.uint8))

    def draw(self) -> tuple[Image.Image, Image.Image]:
        for nearness in np.sort(self.random.uniform(0.05, 1, 36)):
            x, y = self.random.uniform(0, _SIDE), self.horizon + nearness * (_SIDE - self.horizon)
            radius = _SIDE * (0.03 + 0.09 * nearness) * self.random.uniform(0.6, 1.3)
            shape = (self._rock, self._coral, self._fish)[self.random.integers(3)]
            shape(x, y, radius, int(self._depth_level(nearness)))
        light = 1 + sum(self._noise(cells) * strength for cells, strength in ((5, 0.1), (24, 0.05), (128, 0.04)))
        lit = np.asarray(self.image) * np.asarray(light)[..., None]
        return Image.fromarray(lit.clip(0, 255).astype(np.uint8)), self.depth

    def _rock(self, x: float, y: float, radius: float, level: int) -> None:
        hue, value = self.random.uniform(0, 0.15), self.random.uniform(0.15, 0.5)
        for step in range(4):
            size, colour = radius * (1 - 0.2 * step), self._colour(hue, 0.25, value + 0.06 * step)
            self._blob(x - 0.1 * radius * step, y - 0.12 * radius * step, size, 0.7 * size, colour, level, rough=0.12)

    def _coral(self, x: float, y: float, radius: float, level: int) -> None:
        hue = self.random.uniform(-0.25, 0.2)
        for angle in self.random.uniform(0.15, 0.85, 7) * np.pi:
            for reach in np.linspace(0.1, 1.4, 9):
                across, up = radius * reach * np.cos(angle), radius * reach**0.8 * np.sin(angle)
                colour = self._colour(hue, 0.85 - 0.25 * reach, 0.45 + 0.38 * reach)
                self._blob(x + across, y - up, 0.14 * radius, 0.14 * radius, colour, level)

    def _fish(self, x: float, y: float, radius: float, level: int) -> None:
        y -= self.random.uniform(0.1, 0.5) * _SIDE
        length, colour = 0.7 * radius * self.random.choice([-1, 1]), self._colour(self.random.uniform(), 0.85, 0.95)
        tail = [(x - 0.7 * length, y), (x - 1.5 * length, y - 0.45 * length), (x - 1.5 * length, y + 0.45 * length)]
        self._polygon(tail, colour, level)
        self._blob(x, y, length, 0.5 * length, colour, level)
        self._blob(x, y, 0.14 * length, 0.48 * length, (245, 245, 240), level)
        self._blob(x + 0.6 * length, y - 0.1 * abs(length), 0.09 * length, 0.09 * length, (10, 10, 10), level)

    def _blob(self, x: float, y: float, wide: float, high: float, colour: Colour, level: int, rough: float = 0) -> None:
        angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
        reach = 1 + rough * self.random.uniform(-1, 1, angles.size)
        outline = zip(x + wide * reach * np.cos(angles), y + high * reach * np.sin(angles), strict=True)
        self._polygon(list(outline), colour, level)

    def _polygon(self, points: list[tuple[float, float]], colour: Colour, level: int) -> None:
        ImageDraw.Draw(self.image).polygon(points, fill=colour)
        ImageDraw.Draw(self.depth).polygon(points, fill=level)

    def _noise(self, cells: int) -> np.ndarray:
        coarse = Image.fromarray(self.random.standard_normal((cells, cells), dtype=np.float32))
        return np.asarray(coarse.resize((_SIDE, _SIDE), Image.Resampling.BICUBIC))

    @staticmethod
    def _depth_level(nearness: Any) -> Any:
        return 10 + 240 * (1 - nearness) ** 2

    @staticmethod
    def _colour(hue: float, saturation: float, value: float) -> Colour:
        return tuple(round(255 * channel) for channel in colorsys.hsv_to_rgb(hue % 1, saturation, value))
