import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image

from uie_lightning.enhance.network_correctors import correction_shapes
from uie_lightning.enhance.pixels import to_planes
from uie_lightning.networks import ToneField
from uie_lightning.weights import graphs
from uie_lightning.weights.graphs import SHIPPED, shipped_graph
from uie_lightning.weights.store import load_model, model_digest


@pytest.mark.parametrize("name", sorted({file.stem for file in SHIPPED.iterdir()}))
def test_a_shipped_graph_matches_its_weights_and_the_networks_code(name, reef):
    model, graph = load_model(name), shipped_graph(name)
    assert (graph is not None) == isinstance(model.network, ToneField), "run make graphs"
    if graph is None:
        return
    assert (graph.model_digest, graph.shapes) == (model_digest(model), correction_shapes(model.network))
    pictures = [reef(graph.side, graph.side, seed) for seed in range(3)]
    for picture in (*pictures, pictures[0] // 6, 255 - pictures[1], 0 * pictures[2]):
        with torch.no_grad():
            wanted = model.network.predict(torch.from_numpy(to_planes(picture)))
        np.testing.assert_allclose(graph.predict(to_planes(picture)), wanted, atol=2e-4, err_msg="run make graphs")


def test_a_graph_of_other_weights_is_not_used(tmp_path, monkeypatch):
    (tmp_path / "m.onnx").write_bytes(next(SHIPPED.glob("*.onnx")).read_bytes())
    (tmp_path / "m.safetensors").write_bytes(b"retrained")
    monkeypatch.setattr(graphs, "SHIPPED", tmp_path)
    assert shipped_graph("m") is None


SCRIPT = """
import os, sys
os.environ.pop("ORT_DISABLE_TELEMETRY", None)

class Watch:
    def find_spec(self, name, *_):
        assert name != "torch"
        if name == "onnxruntime" and os.environ.get("ORT_DISABLE_TELEMETRY") != "1":
            sys.exit("ONNX Runtime was about to load with its telemetry on")

sys.meta_path.insert(0, Watch())
import numpy, uie_lightning.enhance.videos
from uie_lightning.cli.commands import app
from uie_lightning.enhance import enhance
enhance(numpy.zeros((8, 8, 3)))
app(["export", "a.jpg", "-o", "a.cube"], standalone_mode=False)
app(["enhance", "a.jpg", "-o", "out", "--lock", "--compare", "--white", "0.5,0.5"])
"""


def test_the_default_model_needs_no_pytorch_and_reports_to_nobody(tmp_path, reef):
    Image.fromarray(reef()).save(tmp_path / "a.jpg")
    done = subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "1 photo corrected" in done.stdout, done.stderr
