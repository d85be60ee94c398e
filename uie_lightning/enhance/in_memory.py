"""The Python call."""

from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from PIL import Image

from uie_lightning.enhance import DEFAULT_MODEL
from uie_lightning.enhance.correctors import Corrector, build_corrector
from uie_lightning.enhance.photos import check_strength, correct_photos
from uie_lightning.errors import UserError
from uie_lightning.media.photo import merge_channels, split_channels
from uie_lightning.media.photo_reader import photo_from_pillow
from uie_lightning.weights.store import StoredModel, load_model

Picture = TypeVar("Picture", np.ndarray, torch.Tensor, Image.Image)


def enhance(
    image: Picture,
    model: str | Path | StoredModel = DEFAULT_MODEL,
    *,
    strength: float = 1.0,
    native: bool = False,
    device: str = "cpu",
) -> Picture:
    """Correct an image and return it with the same type, size and depth.

    Arrays are H×W×3 and tensors 3×H×W, in RGB order. Either may have alpha as a fourth channel and a leading batch
    axis, and holds uint8, uint16 or floats in [0, 1]. No gradient flows through this call.
    """
    check_strength(strength)
    if not isinstance(model, StoredModel):
        model = load_model(model) if Path(model).is_file() else _load_by_name(str(model))
    corrector = build_corrector(model, native=native, device=device)
    if isinstance(image, Image.Image):
        return _enhance_pillow(image, corrector, strength)
    if isinstance(image, np.ndarray):
        return _enhance_array(image, corrector, strength)
    if not isinstance(image, torch.Tensor):
        raise UserError(f"expected an array, a tensor or a PIL image, not {type(image).__name__}")
    if image.ndim not in (3, 4) or image.shape[-3] not in (3, 4):
        raise UserError(f"a tensor must be 3×H×W or N×3×H×W, not {tuple(image.shape)}")
    values = image.detach().cpu().movedim(-3, -1)
    array = (values.float() if values.is_floating_point() else values).numpy()
    return torch.from_numpy(_enhance_array(array, corrector, strength)).movedim(-1, -3).to(image).contiguous()


@lru_cache(maxsize=4)
def _load_by_name(name: str) -> StoredModel:
    """Files are not cached, since training may replace them between calls."""
    return load_model(name)


def _enhance_pillow(image: Image.Image, corrector: Corrector, strength: float) -> Image.Image:
    (photo,) = correct_photos([photo_from_pillow(image)], corrector, strength)
    result = Image.fromarray(merge_channels(photo))
    kept: dict[Any, Any] = {key: image.info.get(key) for key in ("exif", "xmp", "dpi")} | {"icc_profile": photo.profile}
    result.info = {key: value for key, value in kept.items() if value}
    return result


def _enhance_array(array: np.ndarray, corrector: Corrector, strength: float) -> np.ndarray:
    if array.ndim not in (3, 4) or array.shape[-1] not in (3, 4) or array.size == 0:
        raise UserError(f"an array must be H×W×3 or N×H×W×3, not {array.shape}")
    if array.ndim == 4:
        return np.stack([_enhance_array(one, corrector, strength) for one in array])
    if array.dtype in (np.uint8, np.uint16):
        photo = split_channels(array, format="PNG")
        return merge_channels(correct_photos([photo], corrector, strength)[0])
    if array.dtype.kind != "f":
        raise UserError(f"pixels must be uint8, uint16 or floats in [0, 1], not {array.dtype}")
    # The margin lets the overshoot of a bicubic resize through, and still catches 0 to 255 and −1 to 1.
    if not -0.2 <= array.min() <= array.max() <= 1.2:
        raise UserError(f"float pixels must lie in [0, 1], not in [{array.min():g}, {array.max():g}]")
    levels = np.rint(array.astype(np.float32).clip(0, 1) * 65535).astype(np.uint16)
    result = array.copy()
    result[..., :3] += strength * (_enhance_array(levels[..., :3], corrector, 1) / np.float32(65535) - array[..., :3])
    result[..., :3] = result[..., :3].clip(0, 1)
    return result
