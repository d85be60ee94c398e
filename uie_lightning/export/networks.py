"""Writing a network as ONNX or safetensors. A file is kept only if it gives the network's own output."""

import contextlib
import io
import json
import logging
import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from uie_lightning.data.image_files import read_rgb
from uie_lightning.errors import UserError, import_extra
from uie_lightning.media.atomic import atomic_path
from uie_lightning.media.folders import find_images
from uie_lightning.networks.contract import resize
from uie_lightning.speed.inference import infer
from uie_lightning.weights.onnx_network import OnnxNetwork
from uie_lightning.weights.onnx_runtime import open_session
from uie_lightning.weights.record import RECORD_KEY
from uie_lightning.weights.store import StoredModel, load_model, save_weights

# Half an 8-bit level.
_TOLERANCE = 0.5 / 255
_TRACED_SIZE = (200, 264)
_CALIBRATION_PICTURES = 24
_OTHER_SIZES = ((97, 75), (320, 256))


def export_safetensors(model: StoredModel, path: Path, *, network: str | None = None) -> float:
    """Return the largest difference from the model's output."""
    with atomic_path(path) as partial:
        save_weights(model, partial)
        return _check(model.network, load_model(partial, network=network).network, [_TRACED_SIZE])


def export_onnx(model: StoredModel, path: Path, *, size: tuple[int, int] | None = None) -> float:
    """Take any height and width unless `size` fixes them. Return the largest difference from PyTorch."""
    import_extra("onnxscript", "export")
    advice = "" if size else "; try a fixed size, such as --size 256x256"
    with atomic_path(path) as partial:
        try:
            picture = _test_picture(*(size or _TRACED_SIZE))
            program = trace(_Clamped(model.network), picture, names=("image", "enhanced"), any_size=not size)
            program.save(partial, external_data=False)
            sizes = [size] if size else [_TRACED_SIZE, *_OTHER_SIZES]
            difference = _check(model.network, _session(partial), sizes)
            # OpenVINO may be missing, or may lack or miscompute a layer. The file still serves other runtimes.
            with contextlib.suppress(UserError, RuntimeError):
                _check(model.network, OnnxNetwork(partial, full_precision=True), sizes)
                program.model.metadata_props[RECORD_KEY] = _record(model, "onnx")
                program.save(partial, external_data=False)
            return difference
        except (OSError, MemoryError):
            raise
        except Exception as error:  # The exporter and the runtime share no exception type.
            cause = str(error.__cause__ or error).strip().splitlines()[0][:200]
            raise UserError(f"{model.method} cannot be written as ONNX ({cause}){advice}") from error


def trace(network: nn.Module, example: Tensor, *, names: tuple[str, str], any_size: bool = False) -> Any:
    """The ONNX program of a network with one input and one output, which get these `names`."""
    with _silence():
        program: Any = torch.onnx.export(
            network.eval(),
            (example,),
            input_names=names[:1],
            output_names=names[1:],
            dynamic_shapes=({2: "height", 3: "width"},) if any_size else None,
            # Later sets rename modes that OpenVINO knows by their old names.
            opset_version=18,
            custom_translation_table={torch.ops.aten.atan2.default: _atan2},
            verbose=False,
        )
    # The exporter notes where each step came from, with the paths of the user's files.
    for graph in (program.model.graph, *program.model.functions.values()):
        for part in (graph, *graph.all_nodes()):
            part.metadata_props.clear()
            part.doc_string = None
    return program


def export_int8(
    model: StoredModel, path: Path, pictures: Sequence[Tensor], *, size: tuple[int, int] | None = None
) -> float:
    with atomic_path(path) as partial:
        export_onnx(model, partial, size=size)
        return convert_to_int8(model, partial, pictures)


def convert_to_int8(model: StoredModel, path: Path, pictures: Sequence[Tensor]) -> float:
    """Calibrate the model's ONNX file on 1×3×H×W `pictures`. Return its RMS difference from PyTorch on them."""
    import_extra("onnxscript", "export")
    from uie_lightning.export.quantising import quantise_onnx

    with _silence():
        if not quantise_onnx(path, pictures, _record(model, "int8")):
            raise UserError(f"{model.method} has no layer wide enough to gain from int8; leave out --int8")
    exported = _session(path)
    errors = [
        exported(picture) - infer(model.network, picture, full_precision=True).clamp(0, 1) for picture in pictures
    ]
    return float(torch.stack(errors).square().mean().sqrt())


def calibration_pictures(folder: Path, size: tuple[int, ...]) -> list[Tensor]:
    """Pictures from across the folder, at the height and width that the network will see."""
    paths = find_images(folder)
    chosen = paths[:: math.ceil(len(paths) / _CALIBRATION_PICTURES)]
    return [resize(read_rgb(path)[None] / 255, *size) for path in chosen]


def _atan2(y: Any, x: Any) -> Any:
    """The exporter's own form ends in a test for NaN, which OpenVINO miscomputes."""
    op = import_extra("onnxscript", "export").opset18
    angle = op.Atan(op.Div(y, op.Where(op.Equal(x, 0.0), 1e-30, x)))
    return op.Where(op.Less(x, 0.0), op.Add(angle, op.Where(op.Less(y, 0.0), -math.pi, math.pi)), angle)


def _record(model: StoredModel, form: str) -> str:
    """The label says which form a score belongs to."""
    return json.dumps(model.to_plain() | {"method": f"{model.method} {form}"})


def _session(path: Path) -> Callable[[Tensor], Tensor]:
    session = open_session(path.read_bytes())
    return lambda images: torch.from_numpy(session.run(None, {"image": images.numpy()})[0])


class _Clamped(nn.Module):
    """Networks may overshoot [0, 1], which would wrap around in the caller's conversion to 8 bits."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> Tensor:
        return self.network(images).clamp(0, 1)


@torch.no_grad()
def _check(network: nn.Module, exported: Callable[[Tensor], Tensor], sizes: Sequence[tuple[int, int]]) -> float:
    pictures = [_test_picture(*size) for size in sizes]
    differences = [(exported(picture).clamp(0, 1) - network(picture).clamp(0, 1)).abs().max() for picture in pictures]
    largest = float(torch.stack(differences).max())
    if not largest <= _TOLERANCE:
        raise UserError(f"the exported model differs from PyTorch by {largest * 255:.2g} levels")
    return largest


def _test_picture(height: int, width: int) -> Tensor:
    generator = torch.Generator().manual_seed(0)
    shapes = nn.functional.interpolate(torch.rand(1, 3, 6, 6, generator=generator), (height, width), mode="bilinear")
    water = torch.tensor([0.3, 0.8, 0.9]).view(3, 1, 1)
    return water * (0.8 * shapes + 0.2 * torch.rand(shapes.shape, generator=generator))


@contextlib.contextmanager
def _silence() -> Iterator[None]:
    """The exporter logs, warns and prints whole graphs, even when it succeeds."""
    logging.disable(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(logging.NOTSET)
