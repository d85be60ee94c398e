"""The three ways in which a model corrects a picture of any size."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from uie_lightning.enhance.local_fit import apply_local_maps, fit_local_maps
from uie_lightning.enhance.memory import check_memory
from uie_lightning.enhance.pixels import limit_size, shrink, to_batch, to_pixels
from uie_lightning.enhance.tonefield_pass import apply_to_pixels
from uie_lightning.errors import UserError
from uie_lightning.networks.tonefield.network import ToneField
from uie_lightning.speed.hardware import available_device
from uie_lightning.speed.inference import infer
from uie_lightning.weights.store import StoredModel

# Methods without a training size work at up to this many pixels a side.
_WORKING_SIDE = 1024


class Corrector(ABC):
    """Takes and returns sRGB pixels: H×W×3, uint8 or uint16."""

    @abstractmethod
    def correct(self, pixels: np.ndarray) -> np.ndarray: ...

    def correct_several(self, pictures: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [self.correct(pixels) for pixels in pictures]


class TwoStepCorrector(Corrector):
    """Estimates coefficients from a small copy and then applies them, so video can average them in between."""

    @abstractmethod
    def estimate(self, pixels: np.ndarray) -> Tensor: ...

    @abstractmethod
    def apply(self, pixels: np.ndarray, coefficients: Tensor) -> np.ndarray: ...

    def correct(self, pixels: np.ndarray) -> np.ndarray:
        return self.apply(pixels, self.estimate(pixels))


class FieldCorrector(TwoStepCorrector):
    """ToneField, whose output is a field of coefficients to begin with."""

    def __init__(self, *, network: ToneField, device: torch.device) -> None:
        self.network = network
        self.device = device

    def estimate(self, pixels: np.ndarray) -> Tensor:
        return self._estimate_several([pixels])

    def correct_several(self, pictures: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Most of the network's time goes on its many small calls, which a batch shares."""
        return list(map(self.apply, pictures, self._estimate_several(pictures).split(1)))

    @torch.inference_mode()
    def _estimate_several(self, pictures: Sequence[np.ndarray]) -> Tensor:
        side = self.network.thumbnail_size
        thumbnails = torch.cat([to_batch(shrink(pixels, side, side)).contiguous() for pixels in pictures])
        return self.network.predict(thumbnails.to(self.device)).cpu()

    def apply(self, pixels: np.ndarray, coefficients: Tensor) -> np.ndarray:
        return apply_to_pixels(self.network, pixels, coefficients)


class NativeCorrector(Corrector):
    """The network run on every pixel."""

    def __init__(self, *, network: nn.Module, device: torch.device) -> None:
        self.network = network
        self.device = device

    def run(self, images: Tensor, *, full_precision: bool = False) -> Tensor:
        if self.device.type == "cpu":
            check_memory(self.network, *images.shape[2:])
        outputs = infer(self.network, images.to(self.device).contiguous(), full_precision=full_precision).cpu()
        if not outputs.isfinite().all():
            raise UserError("the model's output is not finite")
        return outputs.clamp(0, 1)

    def correct(self, pixels: np.ndarray) -> np.ndarray:
        return to_pixels(self.run(to_batch(pixels), full_precision=pixels.dtype != np.uint8), pixels.dtype)


class FittedCorrector(TwoStepCorrector):
    """The network run at its training size, with its correction fitted to the full-size picture."""

    def __init__(self, *, native: NativeCorrector, size: int | None) -> None:
        self.native = native
        self.size = size

    def estimate(self, pixels: np.ndarray) -> Tensor:
        small = to_batch(shrink(pixels, self.size, self.size) if self.size else limit_size(pixels, _WORKING_SIDE))
        return fit_local_maps(small, self.native.run(small))

    def apply(self, pixels: np.ndarray, coefficients: Tensor) -> np.ndarray:
        return apply_local_maps(pixels, coefficients)

    def correct(self, pixels: np.ndarray) -> np.ndarray:
        if max(pixels.shape[:2]) <= (self.size or _WORKING_SIDE):
            return self.native.correct(pixels)
        return super().correct(pixels)


def build_corrector(model: StoredModel, *, native: bool = False, device: str = "cpu") -> Corrector:
    place = available_device(device)
    network = model.network.to(place)
    if isinstance(network, ToneField):
        return FieldCorrector(network=network, device=place)
    whole = NativeCorrector(network=network, device=place)
    return whole if native else FittedCorrector(native=whole, size=model.image_size)
