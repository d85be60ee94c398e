"""The Python call."""

import sys
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from PIL import Image

from uie_lightning.enhance import DEFAULT_MODEL
from uie_lightning.enhance.controls import Controls, White
from uie_lightning.enhance.correctors import Corrector
from uie_lightning.enhance.ledger import stamp
from uie_lightning.enhance.models import open_model
from uie_lightning.enhance.photos import correct_photos
from uie_lightning.errors import UserError
from uie_lightning.media.photo import Photo, merge_channels, split_channels
from uie_lightning.media.photo_reader import photo_from_pillow
from uie_lightning.media.profiles import to_srgb

if TYPE_CHECKING:
    from torch import Tensor

    from uie_lightning.weights.store import StoredModel

Picture = TypeVar("Picture", np.ndarray, "Tensor", Image.Image)


def enhance(
    image: Picture,
    model: "str | Path | StoredModel" = DEFAULT_MODEL,
    *,
    strength: float = 1.0,
    exposure: float = 0.0,
    contrast: float = 0.0,
    saturation: float = 0.0,
    warmth: float = 0.0,
    tint: float = 0.0,
    red: float = 1.0,
    white: tuple[float, ...] | None = None,
    native: bool = False,
    device: str = "cpu",
) -> Picture:
    """Correct an image and return it with the same type, size and depth.

    Arrays are H×W×3 and tensors 3×H×W, in RGB order. Either may have alpha as a fourth channel and a leading batch
    axis, and holds uint8, uint16 or floats in [0, 1]. No gradient flows through this call.
    """
    controls = Controls(
        strength=strength,
        exposure=exposure,
        contrast=contrast,
        saturation=saturation,
        warmth=warmth,
        tint=tint,
        red=red,
        white=None if white is None else White(tuple(white)),
    )
    if isinstance(model, str | Path):
        path: Path = Path(model).expanduser()
        corrector = _open(str(model), native, device, *([path.resolve(), *stamp(path)] if path.is_file() else []))
    else:
        from uie_lightning.enhance.network_correctors import build_corrector

        corrector = build_corrector(model, native=native, device=device)
    if isinstance(image, Image.Image):
        return _enhance_pillow(image, corrector, controls)
    if isinstance(image, np.ndarray):
        return _enhance_array(image, corrector, controls, strength)
    # Whoever holds a tensor has imported PyTorch.
    if (torch := sys.modules.get("torch")) is None or not isinstance(image, torch.Tensor):
        raise UserError(f"expected an array, a tensor or a PIL image, not {type(image).__name__}")
    if image.ndim not in (3, 4) or image.shape[-3] not in (3, 4):
        raise UserError(f"a tensor must be 3×H×W or N×3×H×W, not {tuple(image.shape)}")
    values = image.detach().cpu().movedim(-3, -1)
    array = (values.float() if values.is_floating_point() else values).numpy()
    return torch.from_numpy(_enhance_array(array, corrector, controls, strength)).movedim(-1, -3).to(image).contiguous()


@lru_cache(maxsize=4)
def _open(name: str, native: bool, device: str, *version: object) -> Corrector:
    """A file is known by its `version` too, since training may replace it between calls."""
    return open_model(name, native=native, device=device).corrector


def _enhance_photo(photo: Photo, corrector: Corrector, controls: Controls, strength: float) -> np.ndarray:
    slate = None if controls.white is None else to_srgb(photo.pixels, photo.profile)
    return merge_channels(correct_photos([photo], corrector.adjusted(controls, slate), strength)[0])


def _enhance_pillow(image: Image.Image, corrector: Corrector, controls: Controls) -> Image.Image:
    photo = photo_from_pillow(image)
    result = Image.fromarray(_enhance_photo(photo, corrector, controls, controls.strength))
    kept: dict[Any, Any] = {key: image.info.get(key) for key in ("exif", "xmp", "dpi")} | {"icc_profile": photo.profile}
    result.info = {key: value for key, value in kept.items() if value}
    return result


def _enhance_array(array: np.ndarray, corrector: Corrector, controls: Controls, strength: float) -> np.ndarray:
    if array.ndim not in (3, 4) or array.shape[-1] not in (3, 4) or array.size == 0:
        raise UserError(f"an array must be H×W×3 or N×H×W×3, not {array.shape}")
    if array.ndim == 4:
        return np.stack([_enhance_array(one, corrector, controls, strength) for one in array])
    if array.dtype in (np.uint8, np.uint16):
        return _enhance_photo(split_channels(array, format="PNG"), corrector, controls, strength)
    if array.dtype.kind != "f":
        raise UserError(f"pixels must be uint8, uint16 or floats in [0, 1], not {array.dtype}")
    # The margin lets the overshoot of a bicubic resize through, and still catches 0 to 255 and −1 to 1.
    if not -0.2 <= array.min() <= array.max() <= 1.2:
        raise UserError(f"float pixels must lie in [0, 1], not in [{array.min():g}, {array.max():g}]")
    levels = np.rint(array.astype(np.float32).clip(0, 1) * 65535).astype(np.uint16)
    corrected = _enhance_array(levels[..., :3], corrector, controls, 1) / np.float32(65535)
    result = array.copy()
    result[..., :3] += strength * (corrected - array[..., :3])
    result[..., :3] = result[..., :3].clip(0, 1)
    return result
