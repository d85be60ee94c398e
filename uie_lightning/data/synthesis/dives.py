"""Pairs whose true colours are known: scenes in daylit water or under lamps, and pictures to be left as they are."""

import torch
from torch import Tensor

from uie_lightning.data.synthesis.drawing import (
    ROWS,
    brightness,
    chance,
    colour,
    log_uniform,
    noise,
    reach,
    uniform,
)
from uie_lightning.data.synthesis.scenery import above_water, in_the_dark, sea_floor, with_charts

KINDS = ("daylight", "lamp", "air", "dark")
_GAMMA = 2.2

Pair = tuple[Tensor, Tensor]


def draw_pairs(kind: str, textures: Tensor, rooms: Tensor, depths: Tensor) -> Pair:
    """Inputs and targets, one for each underwater photo in `textures` and each indoor photo with its depth."""
    count = len(textures)
    if kind == "air":
        scenes = above_water(textures, rooms).lerp(rooms, chance(count, 0.3))
        return scenes, scenes
    if kind == "dark":
        scenes = in_the_dark(textures.lerp(rooms, chance(count, 0.3)))
        return scenes, scenes
    floor, distance = sea_floor(textures)
    indoors = chance(count, 0.25)
    distance = distance.lerp(1 + uniform(count, 0.3, 4) * depths, indoors)
    scenes, distance = with_charts(_well_exposed(floor.lerp(_balanced(rooms), indoors)), distance)
    return in_daylight(scenes, distance) if kind == "daylight" else under_lamps(scenes, distance)


def in_daylight(scenes: Tensor, distance: Tensor) -> Pair:
    """From a pool to deep blue or green water. The target has true colours nearby, and still fades into water."""
    count = len(scenes)
    strength = uniform(count, 0.08, 1)
    absorption, scattering = _absorption(count, silty=0.1), log_uniform(count, 0.03, 0.3)
    metres = distance * strength * uniform(count, 0.7, 3)
    # What the camera's white balance leaves of the colour of daylight at depth.
    daylight = (-absorption * strength * uniform(count, 0, 8)).exp()
    water = (-absorption * uniform(count, 1, 4)).exp() * _channels(1, 1, uniform(count, 1, 1.7))
    water = water * uniform(count, 0.08, 0.4) * (uniform(count, -0.5, 1.5) * (0.5 - ROWS)).exp()

    remaining, clear = (-(absorption + scattering) * metres).exp(), (-scattering * metres).exp()
    seen = daylight * (scenes**_GAMMA * remaining + water * (1 - remaining.lerp(clear, uniform(count, 0, 1))))
    far_water = (water * daylight ** _channels(0.5, 0.3, 0.3)) ** (1 / _GAMMA)
    inputs = _photographed(seen, uniform(count, 0.4, 0.78))
    return inputs, scenes.lerp(far_water, (1 - clear) ** 4 * (1 - _boards(scenes))).clamp(0, 1)


def under_lamps(scenes: Tensor, distance: Tensor) -> Pair:
    """The target keeps the pool of light and the dark around it, and loses the water's cast."""
    count = len(scenes)
    # Kelp and mud fill whole frames, and their brown is no cast.
    growth = colour(count, (0.04, 0.17), (0.1, 0.55), (0.4, 1)) ** chance(count, 0.5)
    scenes = scenes * growth.lerp(torch.ones(1), _boards(scenes))
    beam = (1 + reach(count, (0.25, 1.2)).square()) ** -uniform(count, 1, 4)
    lit = scenes**_GAMMA * beam * (uniform(count, 0, 0.9) * noise(count, (4, 4), (12, 12))).exp()
    lit = lit / distance ** uniform(count, 0, 2)
    lit = lit * uniform(count, 0.08, 0.42) ** _GAMMA / _level(lit)

    metres = distance.clamp_max(3) * uniform(count, 0.2, 3) * chance(count, 0.65)
    tint = (-_absorption(count, silty=0) * metres).exp()
    veil = tint * beam.sqrt() * _level(lit) * 0.3 * uniform(count, 0, 1).square() * metres.clamp_max(1)
    targets = lit.clamp(0, 1) ** (1 / _GAMMA)
    return (lit * tint + veil).clamp(0, 1) ** (1 / _GAMMA), targets


def _boards(scenes: Tensor) -> Tensor:
    low, high = scenes.aminmax(dim=1, keepdim=True)
    return ((low > 0.8) & (high - low < 0.005) & (high < 0.99)).float()


def _balanced(rooms: Tensor) -> Tensor:
    """Indoor light has casts of its own, and the bright parts of a room are mostly white."""
    light = rooms.pow(4).mean((2, 3), keepdim=True).pow(1 / 4) + 0.01
    return rooms * brightness(light) / light


def _well_exposed(scenes: Tensor) -> Tensor:
    """With the brightness and contrast of a good photo."""
    count, levels = len(scenes), brightness(scenes) + 0.01
    spread, mean = torch.std_mean(levels, (2, 3), keepdim=True)
    wanted = uniform(count, 0.4, 0.54) + (levels - mean) * (uniform(count, 0.16, 0.25) / spread).clamp_max(3)
    return (scenes * (wanted / levels).clamp(0.1, 2.5)).clamp(0, 1)


def _absorption(count: int, *, silty: float) -> Tensor:
    """For each metre, above that of the channel which travels best: blue at sea, green near coasts, red in silt."""
    greenness = uniform(count, -0.09, 0.09) + chance(count, 0.3) * uniform(count, 0, 0.3)
    sea = _channels(uniform(count, 0.18, 0.45), (-greenness).clamp_min(0), greenness.clamp_min(0))
    yellowness = uniform(count, -0.12, 0.2)
    return sea.lerp(
        _channels((-yellowness).clamp_min(0), yellowness.clamp_min(0), uniform(count, 0.25, 0.65)), chance(count, silty)
    )


def _photographed(light: Tensor, exposure: Tensor) -> Tensor:
    """A camera's colour matrix raises saturation, which pushes a weak red below zero, most where it is brightest."""
    light = brightness(light).lerp(light, 1 + 0.3 * uniform(len(light), 0, 1).square())
    light = light * exposure**_GAMMA / light.mean((2, 3), keepdim=True).amax(1, keepdim=True)
    # Tone curves roll highlights off to different degrees.
    shoulder = uniform(len(light), 0, 0.6)
    light = light.clamp_min(0) * (1 + shoulder / 2) / (1 + shoulder * light.clamp_min(0))
    return (1.055 * light ** (1 / 2.4) - 0.055).add(0.002 * torch.randn_like(light)).clamp(0, 1)


def _level(light: Tensor) -> Tensor:
    return light.pow(1 / _GAMMA).mean((1, 2, 3), keepdim=True) ** _GAMMA


def _channels(*values: Tensor | float) -> Tensor:
    return torch.cat(torch.broadcast_tensors(*(torch.ones(1, 1, 1, 1) * value for value in values)), dim=1)
