"""The three ways in which a PyTorch network corrects a picture of any size."""

import numpy as np
import torch
from torch import Tensor, nn

from uie_lightning.enhance.bands import in_bands
from uie_lightning.enhance.correctors import Corrector, TwoStepCorrector
from uie_lightning.enhance.local_fit import fit_local_maps, local_painter
from uie_lightning.enhance.memory import check_memory
from uie_lightning.enhance.pixels import limit_size, shrink
from uie_lightning.enhance.tensors import to_batch, to_pixels
from uie_lightning.enhance.tonefield_pass import FieldCorrector
from uie_lightning.errors import UserError
from uie_lightning.networks.tonefield.network import ToneField
from uie_lightning.speed.hardware import available_device
from uie_lightning.speed.inference import infer
from uie_lightning.weights.store import StoredModel

# Methods without a training size work at up to this many pixels a side.
_WORKING_SIDE = 1024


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
        outputs = self.run(to_batch(pixels), full_precision=pixels.dtype != np.uint8)
        return in_bands(
            pixels, lambda rows, output, _: np.copyto(output, to_pixels(outputs[:, :, rows], pixels.dtype)), self.grade
        )


class FittedCorrector(TwoStepCorrector):
    """The network run at its training size, with its correction fitted to the full-size picture."""

    def __init__(self, *, native: NativeCorrector, size: int | None) -> None:
        self.native = native
        self.size = size

    def estimate(self, pixels: np.ndarray) -> np.ndarray:
        small = to_batch(shrink(pixels, self.size, self.size) if self.size else limit_size(pixels, _WORKING_SIDE))
        return fit_local_maps(small, self.native.run(small)).numpy()

    def apply(self, pixels: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        return in_bands(pixels, local_painter(pixels, torch.tensor(coefficients, dtype=torch.float32)), self.grade)

    def correct(self, pixels: np.ndarray) -> np.ndarray:
        if max(pixels.shape[:2]) <= (self.size or _WORKING_SIDE):
            return self.native.graded(self.grade).correct(pixels)
        return super().correct(pixels)


def build_corrector(model: StoredModel, *, native: bool = False, device: str = "cpu") -> Corrector:
    place = available_device(device)
    network = model.network.to(place)
    if isinstance(network, ToneField):

        @torch.inference_mode()
        def predict(thumbnail: np.ndarray) -> np.ndarray:
            return network.predict(torch.from_numpy(thumbnail).to(place)).cpu().numpy()

        return FieldCorrector(predict=predict, side=network.thumbnail_size, shapes=correction_shapes(network))
    whole = NativeCorrector(network=network, device=place)
    return whole if native else FittedCorrector(native=whole, size=model.image_size)


@torch.inference_mode()
def correction_shapes(network: ToneField) -> list[list[int]]:
    thumbnail = next(network.parameters()).new_zeros(1, 3, network.thumbnail_size, network.thumbnail_size)
    return [list(part.shape[1:]) for part in network.unpack(network.predict(thumbnail))]
