import json
import os
import signal
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import uie_lightning.runs.job  # noqa: F401  It registers the resolvers that the configs use.
from uie_lightning.cli.commands import app

# Libraries that the tests import may load ONNX Runtime before the package has switched its telemetry off.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# A shell starts `make test &` with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

TINY = (
    "data.scenes=8",
    "data.image_size=32",
    "data.train_size=32",
    "trainer.max_epochs=1",
    "trainer.accelerator=cpu",
    "trainer.enable_progress_bar=false",
    "logger=csv",
)


@pytest.fixture(scope="session")
def shared_data():
    folder = os.environ.get("UIE_DATA_DIR")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs real data: set UIE_DATA_DIR")
    return Path(folder)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("UIE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("WANDB_MODE", raising=False)
        yield


@pytest.fixture(scope="session")
def tiny():
    """Overrides for a run of a second on the demo data."""
    return TINY


@pytest.fixture(scope="session")
def hydra_command():
    """Run `train` or `evaluate` in this process as from a command line; give back the folder's results, if any."""

    def run(name, folder, *overrides):
        from importlib import import_module

        from uie_lightning.runs.entry import run_command

        place = "hydra.sweep.dir" if "-m" in overrides else "hydra.run.dir"
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "argv", [name, *overrides, f"{place}='{folder}'"])
            run_command(getattr(import_module(f"uie_lightning.{name}"), name), name)
        results = Path(folder) / "results.json"
        return json.loads(results.read_text()) if results.exists() else None

    return run


@pytest.fixture(scope="session")
def write_pictures():
    """Write a different smooth picture for each name, the same one whenever its stem and the tint are the same."""

    def write(folder, names, *, size=(48, 40), tint=(1, 1, 1)):
        for name in names:
            coarse = np.random.default_rng(list(Path(name).stem.encode())).integers(0, 256, (12, 12, 3)) * tint
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(coarse.astype(np.uint8)).resize(size, Image.Resampling.BICUBIC).save(path)
        return folder

    return write


@pytest.fixture(scope="session")
def uie():
    return lambda *arguments: CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)


@pytest.fixture(scope="session")
def reef():
    """Makes a blue-green picture with broad shapes and fine grey texture."""

    def make(width=96, height=64, seed=0):
        random = np.random.default_rng(seed)
        shapes = (
            cv2.resize(random.random((4, 5, 3)), (width, height)) * 0.3
            + cv2.resize(random.random((9, 9)), (width, height))[..., None] * 0.6
        )
        texture = random.random((height, width, 1)) * 0.1
        return ((shapes + texture) * (60, 120, 120) + (15, 70, 85)).astype(np.uint8)

    return make
