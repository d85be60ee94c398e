"""Indoor scenes with depth maps: SUN RGB-D in its own layout, or an image folder beside a depth folder (NYU)."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import distance_transform_edt

from uie_lightning.data.cache import cached
from uie_lightning.data.image_files import read_rgb
from uie_lightning.data.synthesis import nyu
from uie_lightning.errors import UserError, name_some
from uie_lightning.media.folders import IMAGE_SUFFIXES, find_files, pair_by_stem

# NYU's pictures have a white frame up to 8 of 480 pixels wide.
_FRAME = 0.02


@dataclass(frozen=True)
class Scene:
    image: Path
    depth: Path
    sensor_depth: Path | None = None
    """SUN RGB-D's map before its holes were filled."""

    def load(self, size: int | None) -> tuple[np.ndarray, np.ndarray]:
        """The uint8 3×H×W picture, and its 1×H×W depth from 0 at the nearest point to 1 at the farthest."""
        if size is None:
            image = self._picture(None)
            return image, self._relative_depth((image.shape[2], image.shape[1]))
        image = cached(self.image, "scene", (3, size, size), np.uint8, lambda: self._picture((size, size)))
        return image, cached(
            self.depth, "depth", (1, size, size), np.float32, lambda: self._relative_depth((size, size))
        )

    def missing_share(self) -> float:
        """The share of pixels without a measurement; 1 for a map that is unreadable, constant or of another shape."""
        return float(cached(self.sensor_depth or self.depth, "missing", (), np.float64, self._missing_share))

    def _missing_share(self) -> float:
        try:
            depth = self._read_depth(self.depth)
            measured = self._read_depth(self.sensor_depth) if self.sensor_depth else depth
        except UserError:
            return 1.0
        height, width = read_rgb(self.image).shape[1:]
        if abs(width * depth.shape[0] / (height * depth.shape[1]) - 1) > 0.02:
            return 1.0
        valid = depth[depth > 0]
        return float((measured <= 0).mean()) if valid.size and valid.min() < valid.max() else 1.0

    def _picture(self, size: tuple[int, int] | None) -> np.ndarray:
        picture = self._without_frame(Image.fromarray(read_rgb(self.image).permute(1, 2, 0).numpy()))
        resized = picture.resize(size or picture.size, Image.Resampling.BICUBIC)
        return np.array(resized).transpose(2, 0, 1)

    def _relative_depth(self, size: tuple[int, int]) -> np.ndarray:
        depth = self._read_depth(self.depth)
        if (holes := depth <= 0).any():
            depth = depth[tuple(distance_transform_edt(holes, return_distances=False, return_indices=True))]
        depth = np.array(self._without_frame(Image.fromarray(depth)).resize(size, Image.Resampling.BILINEAR))
        return ((depth - depth.min()) / max(np.ptp(depth), 1e-6))[None]

    def _read_depth(self, path: Path) -> np.ndarray:
        try:
            with Image.open(path) as file:
                depth = np.nan_to_num(np.array(file.convert("F")), posinf=0)
        except OSError as error:
            raise UserError(f"{path}: cannot be read as a depth map ({error})") from error
        if self.sensor_depth is None:
            return depth
        stored = depth.astype(np.uint16)
        return ((stored >> 3) | (stored << 13)).astype(np.float32)

    def _without_frame(self, picture: Image.Image) -> Image.Image:
        across, down = (0 if self.sensor_depth else round(_FRAME * side) for side in picture.size)
        return picture.crop((across, down, picture.width - across, picture.height - down))


def find_scenes(root: Path) -> dict[str, Scene]:
    """The scenes at any depth below `root`, by name; none if it has no known layout."""
    if root.is_file():
        return _nyu_scenes(root)
    if _holds_pairs(root):
        pairs = pair_by_stem(root / "images", root / "depths")
        return {name.removesuffix(image.suffix): Scene(image, depth) for name, (image, depth) in pairs.items()}
    paths = list(filter(Path.is_file, find_files(root, {*IMAGE_SUFFIXES, ".mat"}))) if root.is_dir() else []
    if scenes := _sun_scenes(root, [path for path in paths if path.suffix.lower() != ".mat"]):
        return scenes
    folders = {folder for parent in {path.parent for path in paths} for folder in parent.parents}
    inner = sorted(folder for folder in folders if folder.is_relative_to(root) and _holds_pairs(folder))
    inner = inner or [path for path in paths if path.match(nyu.FILE_PATTERN)]
    if len(inner) > 1:
        raise UserError(f"{root}: holds more than one set of scenes ({name_some(inner)}); name one of them")
    return find_scenes(inner[0]) if inner else {}


def _holds_pairs(folder: Path) -> bool:
    return (folder / "images").is_dir() and (folder / "depths").is_dir()


def _nyu_scenes(path: Path) -> dict[str, Scene]:
    return {name: Scene(*paths) for name, paths in nyu.unpack_nyu(path).items()}


def _sun_scenes(root: Path, paths: list[Path]) -> dict[str, Scene]:
    # Stems differ within a SUN RGB-D scene and repeat between scenes, so only the folders pair them.
    files = {path.parent: path for path in paths}
    scenes = {}
    for folder, image in files.items():
        filled, measured = files.get(folder.parent / "depth_bfx"), files.get(folder.parent / "depth")
        if folder.name == "image" and folder != root and (depth := filled or measured):
            scenes[folder.parent.relative_to(root).as_posix()] = Scene(image, depth, measured or depth)
    return scenes
