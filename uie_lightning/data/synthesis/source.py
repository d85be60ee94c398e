"""Underwater pairs made from scenes with depth (Hu et al., Eq. 1 and 2)."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from torch import Tensor

from uie_lightning.data.source import Sample, Source
from uie_lightning.data.splits import stable_hash
from uie_lightning.data.synthesis.rgbd import Scene, find_scenes
from uie_lightning.errors import UserError
from uie_lightning.media.folders import data_folder

# A type of water: for residual_energy and background, the lowest and the highest red, green and blue.
WaterTypes = Mapping[str, Mapping[str, Sequence[Sequence[float]]]]
_QUANTITIES = ("residual_energy", "background")


class SyntheticSource(Source):
    """Training draws new water for every sample. Otherwise the water follows from the scene's name."""

    def __init__(
        self,
        *,
        root: str | Path | None = None,
        water: WaterTypes,
        nearest: float = 0.5,
        farthest: float = 15.0,
        most_missing_depth: float = 0.35,
        name: str | None = None,
        full_size: int = 7680,
    ) -> None:
        self.water_types = _water_types(water)
        if not 0 <= nearest <= farthest:
            raise UserError(f"the nearest distance ({nearest}) must be from 0 to the farthest ({farthest})")
        roots = [Path(str(root)).expanduser()] if root else [data_folder() / "SUNRGBD", data_folder() / "NYU"]
        folder, found = max(((folder, find_scenes(folder)) for folder in roots), key=lambda option: len(option[1]))
        if not found:
            raise UserError(
                f"{' or '.join(map(str, roots))}: no scenes with depth. Get SUN RGB-D from "
                "https://rgbd.cs.princeton.edu and unpack it there, so that each scene's folder holds image/ and "
                "depth_bfx/; or point data.root at NYU's nyu_depth_v2_labeled.mat, or at images/ beside depths/"
            )
        with ThreadPoolExecutor() as pool:
            missing = dict(zip(found, pool.map(Scene.missing_share, found.values()), strict=True))
        self.scenes = {key: scene for key, scene in found.items() if missing[key] <= most_missing_depth}
        if not self.scenes:
            raise UserError(f"{folder}: all {len(found)} depth maps are flawed")
        self.name = name or f"synthetic-{'nyu' if folder.is_file() else folder.resolve().name.lower()}"
        self.files = {key: (scene.image,) for key, scene in self.scenes.items()}
        self.notes = {"flawed_depth_maps": len(found) - len(self.scenes)}
        self.is_subset = len(found) < full_size
        self.variants = len(water)
        self.nearest, self.farthest = nearest, farthest

    def made_from(self, name: str) -> tuple[Path, ...]:
        scene = self.scenes[name]
        return tuple(filter(None, (scene.image, scene.depth, scene.sensor_depth)))

    def load(self, name: str, variant: int, size: int | None, *, training: bool) -> Sample:
        """The scene as `target`, each pixel's `distance` in metres, and the coefficients of the water."""
        kind, bounds = self.water_types[variant]
        generator = None if training else torch.Generator().manual_seed(stable_hash(name, kind))
        water = {key: low.lerp(high, torch.rand(3, generator=generator)).numpy() for key, (low, high) in bounds.items()}
        scene, depth = self.scenes[name].load(size)
        distance = self.nearest + (self.farthest - self.nearest) * depth
        return Sample(f"{name}-{kind}.png", {"target": scene, "distance": distance}, kind, water)


def _water_types(water: WaterTypes) -> list[tuple[str, dict[str, Tensor]]]:
    if not isinstance(water, Mapping) or not water:
        raise UserError("the water must name at least one type, as conf/water/paper.yaml does")
    types = []
    for kind, ranges in water.items():
        try:
            bounds = torch.tensor([ranges[quantity] for quantity in _QUANTITIES], dtype=torch.float32)
            valid = bounds.shape == (2, 2, 3) and 0 <= bounds.min() <= bounds.max() <= 1
        except (LookupError, TypeError, ValueError):
            valid = False
        if not valid:
            raise UserError(
                f"water type {kind}: residual_energy and background each need a lowest and a highest "
                "[red, green, blue], from 0 to 1"
            )
        types.append((str(kind), dict(zip(_QUANTITIES, bounds, strict=True))))
    return types
