"""Generated scenes in their true colours: sea floors, views above water, and subjects in the dark.

`textures` are photos that lend their detail. Every scene is a batch of sRGB pictures of `drawing.SIDE` pixels.
"""

import torch
from torch import Tensor
from torch.nn import functional

from uie_lightning.data.synthesis.drawing import (
    COLUMNS,
    ROWS,
    SIDE,
    blurred,
    brightness,
    chance,
    colour,
    edge,
    log_uniform,
    noise,
    reach,
    uniform,
)
from uie_lightning.imaging.chart import CHART

_CLUMPS = ((4, 4), (9, 9), (24, 24))


def sea_floor(textures: Tensor) -> tuple[Tensor, Tensor]:
    """Sand, rocks and animals, and their distance as a multiple of the nearest, which is large in open water."""
    count, grain = len(textures), _grain(textures)
    sand = colour(count, (0.07, 0.16), (0.02, 0.3), (0.45, 0.85))
    sand = sand * (1 + uniform(count, 0.01, 0.08) * noise(count, (5, 4), (20, 10), (SIDE, SIDE)))
    sand = sand * grain ** uniform(count, 0, 0.5)
    rock = colour(count, (0, 0.22), (0.05, 0.5), (0.25, 0.6)) * grain
    rocks = edge(noise(count, *_CLUMPS) + uniform(count, -2, 2), 4)
    scene = sand.lerp(rock, rocks)

    horizon = 0.55 - 2.5 * uniform(count, 0, 1).square()
    nearness = (ROWS + uniform(count, -0.25, 0.25) * (COLUMNS - 0.5) - horizon) / (1 - horizon)
    nearness = (nearness + uniform(count, 0, 0.2) * rocks).clamp(0.01, 1)
    for _ in range(3):
        animal = edge(1 - reach(count, (0.03, 0.2)) + 0.25 * noise(count, (10, 10)), 4) * chance(count, 0.35)
        scene = scene.lerp(colour(count, (-0.15, 0.3), (0, 0.9), (0.05, 1)) * grain.flip(2).sqrt(), animal)
        nearness = nearness.lerp(nearness.maximum(uniform(count, 0.3, 1)), animal)
    return scene.clamp(0, 1), 1 / nearness


def with_charts(scenes: Tensor, distance: Tensor) -> tuple[Tensor, Tensor]:
    """Hold up a colour chart in some of the scenes, and stand white boards in others."""
    scenes, distance = scenes.clone(), distance.clone()
    chart = torch.tensor(CHART).permute(2, 0, 1)[None] / 255
    for scene, away in zip(scenes, distance, strict=True):
        kind = float(torch.rand(()))
        for _ in range(1 if kind < 0.35 else int(torch.randint(1, 4, ())) if kind < 0.65 else 0):
            if kind < 0.35:
                card = functional.interpolate(chart, scale_factor=int(torch.randint(2, 6, ())))
                card = functional.pad(card, (1, 1, 1, 1), value=0.12)[0]
            else:
                card = uniform(1, 0.85, 0.98)[0].expand(3, *torch.randint(2, 9, (2,)).tolist())
            tall, wide = card.shape[1:]
            top, left = int(torch.randint(SIDE // 4, SIDE - tall, ())), int(torch.randint(SIDE - wide, ()))
            place = (slice(None), slice(top, top + tall), slice(left, left + wide))
            scene[place], away[place] = card, away[0, top + tall, left].clamp_max(1.5 if kind < 0.35 else 4)
    return scenes, distance


def above_water(textures: Tensor, rooms: Tensor) -> Tensor:
    """Sky, sea, shore and plants. Parts of `rooms` stand in for boats, buildings and people."""
    count, grain = len(textures), _grain(textures)
    horizon = uniform(count, -0.15, 0.8)
    below = ROWS - horizon + uniform(count, -0.06, 0.06) * (COLUMNS - 0.5)
    scene = _sky(count, (ROWS / horizon.clamp_min(0.2)).clamp(0, 1))

    plants = colour(count, (0.12, 0.42), (0.25, 0.9), (0.15, 0.65)) * grain
    hills = uniform(count, -0.2, 0.12) + 0.08 * noise(count, (1, 4), (1, 14))
    scene = scene.lerp(plants.lerp(scene, uniform(count, 0, 0.6)), edge(below + hills, 40))
    nearness = (below / (1 - horizon)).clamp(0, 1)
    scene = scene.lerp(_sea(count, nearness), edge(below, 50))

    sand = colour(count, (0.06, 0.14), (0.02, 0.45), (0.55, 1)) * grain ** uniform(count, 0.05, 0.6)
    shore = uniform(count, -0.3, 1.6) + uniform(count, -0.7, 0.7) * (COLUMNS - 0.5) + 0.05 * noise(count, (4, 6))
    scene = scene.lerp(sand.lerp(plants.flip(3), chance(count, 0.3)), edge(nearness - shore, 12) * edge(below, 50))
    leaves = edge(noise(count, (3, 3), (9, 9), (32, 32)) - uniform(count, 0.2, 1.5), 4) * chance(count, 0.4)
    scene = scene.lerp(plants.flip(2), leaves)
    thing = edge(1 - reach(count, (0.05, 0.4)) + 0.3 * noise(count, (6, 6))) * chance(count, 0.45)
    return scene.lerp(rooms, thing).clamp(0, 1)


def in_the_dark(subjects: Tensor) -> Tensor:
    """A lit subject before black or dark water."""
    count = len(subjects)
    water = colour(count, (0.5, 0.69), (0.6, 1), (1, 1))
    glow = (-reach(count, (0.2, 0.8))).exp().lerp((1 - ROWS) ** uniform(count, 1, 4), chance(count, 0.6))
    glow = glow * uniform(count, 0.03, 0.6) * chance(count, 0.5)
    floor = water.lerp(torch.ones(1), uniform(count, 0, 1).square()) * 0.22 * uniform(count, 0, 1).square()
    background = floor + water * glow + uniform(count, 0, 0.004) * torch.randn(count, 3, SIDE, SIDE)
    outline = 1 - reach(count, (0.1, 0.5)) + 0.3 * noise(count, (7, 7), (20, 20))
    tint = colour(count, (0, 1), (0, 0.9), (1, 1)) ** chance(count, 0.5)
    lit = subjects * tint * uniform(count, 0.7, 1.4) / subjects.amax((1, 2, 3), keepdim=True).clamp_min(0.1)
    return background.lerp(lit, (outline * log_uniform(count, 1.5, 10)).clamp(0, 1)).clamp(0, 1)


def _grain(textures: Tensor) -> Tensor:
    """A photo's detail as factors about 1, without its light and cast."""
    ratio = (textures + 0.08) / (blurred(textures, 4) + 0.08)
    return brightness(ratio).lerp(ratio, uniform(len(ratio), 0.3, 1)) ** uniform(len(ratio), 0.8, 1.6)


def _sky(count: int, lowness: Tensor) -> Tensor:
    top = colour(count, (0.54, 0.63), (0.15, 0.9), (0.55, 1))
    low = colour(count, (0.52, 0.62), (0.02, 0.45), (0.75, 1))
    low = low.lerp(colour(count, (0, 0.14), (0.2, 0.8), (0.7, 1)), chance(count, 0.1))
    clouds = edge(noise(count, (7, 4), (16, 10), (36, 28)) + uniform(count, -2.5, 1), 0.7)
    cloud = uniform(count, 0.7, 1) + 0.05 * noise(count, (10, 6))
    return top.lerp(low, lowness ** log_uniform(count, 0.7, 2.5)).lerp(cloud, clouds)


def _sea(count: int, nearness: Tensor) -> Tensor:
    far = colour(count, (0.52, 0.63), (0.2, 0.95), (0.25, 0.8))
    near = far.lerp(colour(count, (0.42, 0.58), (0.15, 0.85), (0.35, 0.9)), uniform(count, 0, 1))
    waves = noise(count, (SIDE, 12), (24, 6), (SIDE, 32)) * log_uniform(count, 0.02, 0.12) * (0.4 + nearness)
    foam = edge(noise(count, (20, 5), (SIDE, 24)) - uniform(count, 1, 4), 1.5)
    # Waves mirror the pale sky, so they brighten every channel alike.
    return (far.lerp(near, nearness) + waves).lerp(torch.tensor(0.95), foam)
