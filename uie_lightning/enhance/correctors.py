"""The three ways in which a model corrects a picture of any size."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor, nn

from uie_lightning.enhance.local_fit import apply_local_maps, fit_local_maps
from uie_lightning.enhance.pixels import limit_size, shrink, to_batch, to_pixels
from uie_lightning.enhance.tonefield_pass import apply_to_pixels
from uie_lightning.errors import UserError
from uie_lightning.networks.tonefield import ToneField
from uie_lightning.weights.store import StoredModel

# Methods without a training size work at up to this many pixels a side.
_WORKING_SIDE = 1024


class Corrector(ABC):
    """Takes and returns sRGB pixels: H×W×3, uint8 or uint16."""

    @abstractmethod
    def correct(self, pixels: np.ndarray) -> np.ndarray: ...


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

    @torch.inference_mode()
    def estimate(self, pixels: np.ndarray) -> Tensor:
        side = self.network.thumbnail_size
        return self.network.predict(to_batch(shrink(pixels, side, side)).to(self.device)).cpu()

    def apply(self, pixels: np.ndarray, coefficients: Tensor) -> np.ndarray:
        return apply_to_pixels(self.network, pixels, coefficients, 1.0)


class NativeCorrector(Corrector):
    """The network run on every pixel."""

    def __init__(self, *, network: nn.Module, device: torch.device) -> None:
        self.network = network
        self.device = device

    @torch.inference_mode()
    def run(self, images: Tensor) -> Tensor:
        try:
            outputs = self.network(images.to(self.device).contiguous()).cpu()
        except RuntimeError as error:
            # Only CUDA has an exception type for this.
            if "out of memory" in str(error) or "allocate memory" in str(error):
                raise MemoryError from error
            raise
        if not outputs.isfinite().all():
            raise UserError("the model's output is not finite")
        return outputs.clamp(0, 1)

    def correct(self, pixels: np.ndarray) -> np.ndarray:
        return to_pixels(self.run(to_batch(pixels)), pixels.dtype)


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
    try:
        place = torch.empty(1, device=device).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise UserError(f"device {device!r} is not available here; use cpu, or cuda or mps with such a GPU") from error
    network = model.network.to(place)
    if isinstance(network, ToneField):
        return FieldCorrector(network=network, device=place)
    whole = NativeCorrector(network=network, device=place)
    return whole if native else FittedCorrector(native=whole, size=model.image_size)
