import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

from uie_lightning.enhance import enhance
from uie_lightning.errors import UserError
from uie_lightning.weights.store import StoredModel


class Grade(nn.Module):
    """A curve and a gain that varies across the picture."""

    def forward(self, images):
        self.seen = tuple(images.shape[-2:])
        return images**0.8 * torch.linspace(0.8, 1.1, images.shape[-1])


def graded():
    return StoredModel(network=Grade(), class_name="Grade", method="grade", image_size=64)


def test_every_kind_of_image_gets_the_same_correction(reef):
    pixels = reef()
    expected = enhance(pixels)
    assert np.abs(expected - pixels.astype(int)).mean() > 5
    assert np.array_equal(enhance(Image.fromarray(pixels)), expected)
    tensor = torch.from_numpy(pixels).permute(2, 0, 1)
    assert np.array_equal(enhance(tensor).permute(1, 2, 0), expected)
    floats = enhance(torch.stack([tensor, tensor]) / 255)
    assert floats.dtype == torch.float32
    assert np.abs(floats[1].permute(1, 2, 0).numpy() * 255 - expected).mean() < 1.5
    assert np.array_equal(pixels, reef())


def test_strength_zero_returns_floats_exactly(reef):
    assert np.array_equal(enhance(reef() / 255, strength=0), reef() / 255)


@pytest.mark.parametrize(
    "image",
    [np.full((4, 4, 3), 200.0), np.zeros((4, 4), np.uint8), np.zeros((4, 4, 3), int), torch.zeros(8, 8, 3), "a"],
)
def test_images_that_would_be_misread_are_refused(image):
    with pytest.raises(UserError):
        enhance(image)


def test_a_network_runs_at_its_training_size_and_the_photo_keeps_its_detail(reef):
    model, pixels = graded(), reef(700, 500)
    fitted = enhance(pixels, model).astype(int)
    assert model.network.seen == (64, 64)
    native = enhance(pixels, model, native=True).astype(int)
    assert model.network.seen == (500, 700)
    assert np.abs(fitted - native).mean() < 1.5
    assert np.diff(fitted, axis=0).std() == pytest.approx(np.diff(native, axis=0).std(), rel=0.2)


def test_a_large_gradient_comes_out_without_seams():
    ramp = np.linspace((20, 90, 120), (60, 170, 200), 1500).round().astype(np.uint8)
    result = enhance(np.repeat(ramp[:, None], 900, 1), graded()).astype(int)
    assert max(np.abs(np.diff(result, axis=axis)).max() for axis in (0, 1)) <= 2


def test_identity_passes_through_the_fit_unchanged(reef):
    assert np.array_equal(enhance(reef(1300, 90), "identity"), reef(1300, 90))
