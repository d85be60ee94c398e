"""The one place that imports ONNX Runtime, so that its telemetry is always off."""

import os
from importlib import import_module
from types import ModuleType

# Without this it reports to its makers, and keeps a device identifier. It reads the variable while it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

# Windows builds report through the system instead.
onnxruntime.disable_telemetry_events()
onnxruntime.set_default_logger_severity(4)


def open_session(graph: bytes, *, tiny: bool = False) -> onnxruntime.InferenceSession:
    """A `tiny` graph has been optimised already, and is over before a second thread would wake."""
    options = onnxruntime.SessionOptions()
    if tiny:
        options.intra_op_num_threads = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def import_quantization() -> ModuleType:
    return import_module("onnxruntime.quantization")


def save_optimised(graph: bytes, path: os.PathLike[str]) -> None:
    """With only the rewrites that hold for every processor."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = os.fspath(path)
    onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
