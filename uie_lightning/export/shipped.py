"""Writes a graph beside each of the shipped ToneField weights: `make graphs`."""

import json
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from uie_lightning.enhance.network_correctors import correction_shapes
from uie_lightning.export.networks import trace
from uie_lightning.media.atomic import atomic_path
from uie_lightning.networks.tonefield.network import ToneField
from uie_lightning.weights.graphs import GRAPH_KEY, SHIPPED, digest
from uie_lightning.weights.onnx_runtime import save_optimised
from uie_lightning.weights.store import load_model, model_digest

# The newest that ONNX Runtime 1.22 reads.
_IR_VERSION = 10


class _Predictor(nn.Module):
    def __init__(self, network: ToneField) -> None:
        super().__init__()
        self.network = network

    def forward(self, thumbnail: Tensor) -> Tensor:
        return self.network.predict(thumbnail)


def write_graph(weights: Path) -> bool:
    """Return whether the weights are ToneField's. Other networks need PyTorch for the rest of their work."""
    model = load_model(weights)
    if not isinstance(network := model.network, ToneField):
        return False
    thumbnail = torch.zeros(1, 3, network.thumbnail_size, network.thumbnail_size)
    program = trace(_Predictor(network), thumbnail, names=("thumbnail", "coefficients"))
    with atomic_path(weights.with_suffix(".onnx")) as partial:
        save_optimised(program.model_proto.SerializeToString(), partial)
        graph = onnx.load(partial)
        record = {
            "shapes": correction_shapes(network),
            "model_digest": model_digest(model),
            "weights_digest": digest(weights.read_bytes()),
        }
        onnx.helper.set_model_props(graph, {GRAPH_KEY: json.dumps(record)})
        # The optimiser lists every operator set that it knows, and an older runtime refuses newer ones.
        used = {node.domain for node in graph.graph.node}
        for unused in [entry for entry in graph.opset_import if entry.domain not in used]:
            graph.opset_import.remove(unused)
        graph.ir_version = _IR_VERSION
        onnx.save(graph, partial)
    return True


def main() -> None:
    written = [weights.stem for weights in sorted(SHIPPED.glob("*.safetensors")) if write_graph(weights)]
    for graph in SHIPPED.glob("*.onnx"):
        if graph.stem not in written:
            graph.unlink()
    print(f"Wrote the graphs of {', '.join(written)}.")


if __name__ == "__main__":
    main()
