import cv2
import numpy as np
import pytest
import torch

from uie_lightning.networks.tonefield.network import ToneField


@pytest.fixture
def network():
    torch.manual_seed(0)
    network = ToneField().eval().requires_grad_(False)
    for weight in network.head_parameters():
        weight.normal_(std=0.5)
    return network


@pytest.mark.parametrize("size", [(64, 64), (256, 256), (131, 257)])
def test_the_thumbnail_is_the_area_average_that_photos_get(size):
    image = torch.rand(1, 3, *size)
    expected = cv2.resize(image[0].permute(1, 2, 0).numpy(), (64, 64), interpolation=cv2.INTER_AREA)
    assert np.allclose(ToneField.thumbnail(image)[0].permute(1, 2, 0), expected, atol=1e-3)


@pytest.mark.parametrize("colour", [(0, 0, 0), (1, 1, 1), (0.05, 0.4, 0.6)])
@pytest.mark.parametrize("size", [(1, 1), (90, 160)])
def test_a_flat_picture_is_unchanged_whatever_the_weights(network, colour, size):
    image = torch.tensor(colour).float().view(1, 3, 1, 1).expand(1, 3, *size)
    assert torch.allclose(network(image), image, atol=1e-5)


def test_curves_never_fall(network):
    network.tone_head.weight.mul_(20)
    curves = network.unpack(network.predict(torch.rand(8, 3, 64, 64))).curves
    assert curves.diff().min() >= -1e-6


def test_a_picture_does_not_depend_on_its_batch(network):
    images = torch.rand(3, 3, 40, 70) * torch.rand(3, 3, 1, 1)
    assert torch.allclose(network(images)[1:2], network(images[1:2]), atol=1e-4)


def test_a_pixel_does_not_affect_its_neighbours_so_edges_cannot_ring(network):
    image = torch.rand(1, 3, 80, 80)
    coefficients = network.predict(network.thumbnail(image))
    marked = image.clone()
    marked[..., 40, 40] = 1 - image[..., 40, 40]
    changed = (network.apply_field(marked, coefficients) - network.apply_field(image, coefficients)).abs() > 1e-6
    assert changed.any(1)[0].nonzero().tolist() == [[40, 40]]


def test_a_night_scene_is_not_lifted_as_far_as_in_training():
    torch.manual_seed(0)
    network = ToneField(dropout=0).requires_grad_(False)
    night = 0.2 * torch.rand(1, 3, 64, 64)
    assert network.train()(night).mean() > 4 * night.mean()
    assert float(network.eval()(night).mean() / night.mean()) == pytest.approx(2, rel=0.1)
