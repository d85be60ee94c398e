"""Turning the wide layers of an ONNX file into int8."""

from collections.abc import Sequence
from pathlib import Path

import onnx
from torch import Tensor

from uie_lightning.weights.onnx_runtime import import_quantization
from uie_lightning.weights.record import RECORD_KEY

quantization = import_quantization()

# Narrower layers take little of the time. They also hold the picture itself, which int8 would band.
_LEAST_INPUTS = 32


class _Calibration(quantization.CalibrationDataReader):  # type: ignore[name-defined]
    def __init__(self, pictures: Sequence[Tensor]) -> None:
        self._feeds = ({"image": picture.numpy()} for picture in pictures)

    def get_next(self) -> dict | None:
        return next(self._feeds, None)


def quantise_onnx(path: Path, pictures: Sequence[Tensor], record: str) -> int:
    """Rewrite the file, with the ranges that its layers see on `pictures`. Return how many layers changed."""
    model = onnx.load(path)
    for entry in model.metadata_props:
        if entry.key == RECORD_KEY:
            entry.value = record
    if not (layers := _wide_layers(model.graph)):
        return 0
    quantization.quantize_static(
        model,
        path,
        _Calibration(pictures),
        nodes_to_quantize=layers,
        per_channel=True,
        # Processors without VNNI overflow on weights of the full eight bits.
        reduce_range=True,
        activation_type=quantization.QuantType.QUInt8,
        extra_options={
            "OpTypesToExcludeOutputQuantization": ["Conv", "ConvTranspose", "MatMul"],
            "QuantizeBias": False,
        },
    )
    return len(layers)


def _wide_layers(graph: onnx.GraphProto) -> list[str]:
    shapes = {weight.name: weight.dims for weight in graph.initializer}
    return [
        node.name
        for node in graph.node
        if node.op_type in ("Conv", "ConvTranspose", "MatMul")
        and min(shapes.get(node.input[1], [0])[:2]) >= _LEAST_INPUTS
    ]
