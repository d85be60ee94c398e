"""An exported ONNX file, run by OpenVINO on the CPU."""

import hashlib
import json
import sys
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from uie_lightning.errors import UserError, import_extra
from uie_lightning.networks.contract import resize
from uie_lightning.weights.record import RECORD_KEY


class OnnxNetwork(nn.Module):
    """OpenVINO computes in bfloat16 where the processor has it, and in int8 where the graph asks for it."""

    def __init__(self, path: Path, *, full_precision: bool = False) -> None:
        super().__init__()
        self._core, contents = _import_openvino().Core(), path.read_bytes()
        try:
            # From bytes, so that the graph cannot name other files to read.
            self._graph = self._core.read_model(contents)
        except RuntimeError as error:
            raise UserError(f"{path}: damaged, or not a graph that OpenVINO reads") from error
        self._path = path
        self._options = {"INFERENCE_PRECISION_HINT": "f32"} if full_precision else {}
        shape = self._graph.input().partial_shape
        self._fixed_size = tuple(shape.to_shape())[2:] if shape.is_static else None
        self._compiled: Any = None
        # Stands for the weights wherever a model is recognised by its contents.
        self.register_buffer("digest", torch.tensor(list(hashlib.sha256(contents).digest())))

    def record(self) -> object:
        """`uie export` adds this only to a file that gave PyTorch's output in OpenVINO."""
        try:
            return json.loads(self._graph.get_rt_info(["framework", RECORD_KEY]).astype(str))
        except (RuntimeError, ValueError) as error:
            raise UserError(
                f"{self._path}: has not passed uie export's check in OpenVINO; export it with the openvino extra "
                "installed, or else use its checkpoint"
            ) from error

    def forward(self, images: Tensor) -> Tensor:
        if self._compiled is None:
            self._compiled = self._core.compile_model(self._graph, "CPU", self._options)
        size = images.shape[2:]
        fitted = resize(images.cpu(), *(self._fixed_size or size)).contiguous()
        outputs = [torch.from_numpy(self._compiled(image[None].numpy())[0]) for image in fitted]
        return resize(torch.cat(outputs), *size).to(images.device)


def _import_openvino() -> Any:
    """Importing OpenVINO reports to its makers, unless its telemetry package cannot be imported."""
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
    return import_extra("openvino", "openvino")
