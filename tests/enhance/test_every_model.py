import subprocess
import sys

import numpy as np
import psutil
import pytest
from PIL import Image

from uie_lightning.bench.processes import peak_megabytes
from uie_lightning.bench.subjects import named_methods, training_config, untrained_model
from uie_lightning.enhance import enhance
from uie_lightning.weights.store import save_weights


@pytest.fixture(scope="module", params=named_methods(["all"], trainable=False))
def model(request):
    model = untrained_model(training_config(request.param))
    model.network.eval()
    model.image_size = 64
    return model


@pytest.mark.parametrize("size", [(640, 480), (257, 131), (17, 9), (1, 1)])
def test_any_size_comes_back(model, reef, size):
    assert enhance(reef(*size), model).shape == (size[1], size[0], 3)


def test_a_large_gradient_has_no_seams(model):
    ramp = np.linspace((20, 90, 120), (60, 170, 200), 1080).round().astype(np.uint8)
    result = enhance(np.repeat(ramp[:, None], 1920, 1), model).astype(int)
    # A method that stretches these 80 levels over 255 widens the input's own steps as much.
    assert np.abs(np.diff(result, axis=1)).max() <= 2 and np.abs(np.diff(result, axis=0)).max() <= 8


@pytest.fixture(scope="module")
def twelve_megapixels(tmp_path_factory, reef):
    folder = tmp_path_factory.mktemp("large")
    Image.fromarray(reef()).resize((4000, 3000)).save(folder / "a.jpg")
    model = untrained_model(training_config("pcafa", ["model.blocks=1"]))
    model.image_size = 256
    save_weights(model, folder / "m.safetensors")
    return ["enhance", folder / "a.jpg", "--model", folder / "m.safetensors"]


def test_a_heavy_network_corrects_12_megapixels_in_2_gb(twelve_megapixels, tmp_path):
    command = [sys.executable, "-c", "from uie_lightning.cli import main; main()", *twelve_megapixels, "-o", tmp_path]
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        assert peak_megabytes(process, until=lambda: process.poll() is not None) < 2000
    assert Image.open(tmp_path / "a.jpg").size == (4000, 3000)


def test_at_full_size_it_is_refused_before_memory_runs_out(twelve_megapixels, uie, tmp_path, monkeypatch):
    memory = psutil.virtual_memory()._replace(available=8e9)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    result = uie(*twelve_megapixels, "-o", tmp_path, "--native")
    assert result.exit_code == 1 and "8 GB is free; leave out --native" in result.output
