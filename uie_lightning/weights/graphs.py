"""The shipped ToneField weights as graphs, which run without PyTorch. `export/shipped.py` writes them."""

import hashlib
import json
from pathlib import Path

import numpy as np

SHIPPED = Path(__file__).with_name("shipped")
GRAPH_KEY = "uie_lightning_graph"


class Graph:
    """ToneField's `predict`, for one thumbnail."""

    def __init__(self, path: Path) -> None:
        from uie_lightning.weights.onnx_runtime import open_session  # Training needs only the folder's name.

        self._session = open_session(path.read_bytes(), tiny=True)
        record = json.loads(self._session.get_modelmeta().custom_metadata_map[GRAPH_KEY])
        self.side: int = self._session.get_inputs()[0].shape[-1]
        self.shapes: list[list[int]] = record["shapes"]
        self.model_digest: str = record["model_digest"]
        self.weights_digest: str = record["weights_digest"]

    def predict(self, thumbnail: np.ndarray) -> np.ndarray:
        return self._session.run(None, {"thumbnail": thumbnail})[0]


def is_shipped(name: str) -> bool:
    return any(file.stem == name for file in SHIPPED.glob("*.safetensors"))


def shipped_graph(name: str) -> Graph | None:
    """None unless these weights are shipped with a graph that was made from them."""
    if not is_shipped(name) or not (path := SHIPPED / f"{name}.onnx").exists():
        return None
    graph = Graph(path)
    return graph if graph.weights_digest == digest(path.with_suffix(".safetensors").read_bytes()) else None


def digest(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()[:16]
