"""Datasets that are folders of images, with or without references."""

from collections.abc import Mapping
from pathlib import Path

from uie_lightning.data.cache import load_image
from uie_lightning.data.source import Sample, Source
from uie_lightning.errors import UserError


class FolderSource(Source):
    def __init__(
        self,
        name: str,
        files: Mapping[str, tuple[Path, ...]],
        *,
        full_size: int = 0,
        official_test: list[str] | None = None,
        groups: Mapping[str, str] | None = None,
    ) -> None:
        self.name = name
        self.files = dict(files)
        self.has_references = all(len(paths) == 2 for paths in files.values())
        self.is_subset = len(official_test or files) < full_size
        self.official_test = official_test
        self.groups = groups or {}

    def load(self, name: str, variant: int, size: int | None, *, training: bool) -> Sample:
        paths = self.files[name]
        images = [load_image(path, size) for path in paths]
        if images[0].shape != images[-1].shape:
            sizes = [f"{path} is {image.shape[2]}×{image.shape[1]}" for path, image in zip(paths, images, strict=True)]
            raise UserError(f"{' but '.join(sizes)}; a pair must match unless it is resized")
        return Sample(name, dict(zip(("input", "target"), images, strict=False)), self.groups.get(name, ""))
