import numpy as np
import pytest
import torch

from uie_lightning.enhance.network_correctors import build_corrector
from uie_lightning.enhance.tensors import to_batch, to_pixels
from uie_lightning.networks.tonefield.network import ToneField
from uie_lightning.weights.store import StoredModel


def apply_to_pixels(network, pixels, coefficients):
    model = StoredModel(network=network, class_name="ToneField", method="m")
    return build_corrector(model).apply(pixels, coefficients.numpy())


@pytest.fixture(scope="module")
def correction():
    torch.manual_seed(0)
    network = ToneField().eval().requires_grad_(False)
    for weight in network.head_parameters():
        weight.normal_(std=0.3)
    shapes = torch.nn.functional.interpolate(torch.rand(1, 3, 5, 5), 64, mode="bilinear")
    return network, network.predict(0.2 + 0.5 * shapes)


def noise(height, width, dtype=np.uint8):
    return np.random.default_rng(0).integers(np.iinfo(dtype).max, size=(height, width, 3), dtype=dtype, endpoint=True)


@pytest.mark.parametrize(("dtype", "levels"), [(np.uint8, 2), (np.uint16, 3)])
@pytest.mark.parametrize("size", [(1, 1), (3, 3), (9, 17), (257, 131), (1300, 1000), (2, 20_000), (300, 1)])
def test_the_pass_matches_the_network(correction, dtype, levels, size):
    network, coefficients = correction
    pixels = noise(*size, dtype)
    expected = to_pixels(network.apply_field(to_batch(pixels), coefficients), pixels.dtype)
    result = apply_to_pixels(network, pixels, coefficients)
    assert result.dtype == dtype
    assert np.abs(result.astype(int) - expected).max() <= levels
    assert not np.array_equal(result, pixels)


def test_read_only_views_give_the_result_of_a_copy(correction):
    network, coefficients = correction
    whole = noise(60, 90)
    whole.flags.writeable = False
    for view in (whole[::2, :70], whole[::-1], whole[..., ::-1], whole.transpose(1, 0, 2)):
        assert np.array_equal(*(apply_to_pixels(network, pixels, coefficients) for pixels in (view, view.copy())))
