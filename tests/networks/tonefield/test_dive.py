import pytest
import torch

from uie_lightning.networks.tonefield.dive import ToneFieldDive


@pytest.fixture(params=range(3))
def network(request):
    torch.manual_seed(request.param)
    network = ToneFieldDive().eval().requires_grad_(False)
    for weight in network.head_parameters():
        weight.normal_(std=0.5)
    return network


def scenes():
    shapes = torch.nn.functional.interpolate(torch.rand(4, 3, 8, 8), (64, 64), mode="bilinear")
    return 0.1 + 0.5 * shapes * torch.tensor([0.3, 1, 1]).view(3, 1, 1)


def test_black_stays_black_whatever_the_weights_and_between_video_frames(network):
    coefficients = network.predict(scenes())
    coefficients = torch.cat([coefficients, coefficients.mean(0, keepdim=True)])
    assert network.apply_field(torch.zeros(5, 3, 20, 20), coefficients).max() <= 1e-6


def test_exposure_acts_only_through_its_own_head(network):
    network.exposure_head.weight.zero_()
    network.exposure_head.bias.fill_(-30)
    network.tone_head.weight[-1], network.tone_head.bias[-1] = 0, 30
    images = scenes()
    assert (network(images) - images).abs().mean() > 0.05
    assert torch.allclose(network(0.7 * images), network(1.4 * images), atol=1e-3)


def test_a_camera_held_upside_down_gets_the_same_colours(network):
    images = scenes()
    assert torch.allclose(network(images.flip(2, 3)).flip(2, 3), network(images), atol=1e-4)


@pytest.mark.parametrize("colour", [(0, 0, 0), (1, 1, 1), (0.05, 0.4, 0.6)])
def test_a_flat_picture_is_unchanged(network, colour):
    image = torch.tensor(colour).float().view(1, 3, 1, 1).expand(1, 3, 9, 16)
    assert torch.allclose(network(image), image, atol=1e-5)
