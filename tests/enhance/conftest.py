import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from uie_lightning.cli import app


@pytest.fixture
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
