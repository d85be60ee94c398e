import pytest
import torch
from torch import nn

from uie_lightning.networks import PCAFANet
from uie_lightning.networks.cost import count_multiply_adds, count_parameters
from uie_lightning.networks.pcafa.acram import ACRAM, HSIAdjustment, LabAdjustment
from uie_lightning.networks.pcafa.agsm import AGSM
from uie_lightning.networks.pcafa.fssam import FGAU, HORIZONTAL, SCAU, VERTICAL, strip_filter, strip_mean

SMALL = {"width": 8, "blocks": 1, "agsm_width": 4}
ROW = torch.tensor([0.0, 3, 6, 12]).view(1, 1, 1, 4)


def test_size_is_the_papers():
    with torch.device("meta"):
        assert count_parameters(PCAFANet()) == pytest.approx(36.83e6, rel=0.005)


def test_multiply_adds_of_one_convolution():
    assert count_multiply_adds(nn.Conv2d(3, 5, 3, padding=1), 8) == 3 * 5 * 9 * 64


def test_strip_filters_reflect_and_follow_their_axis():
    assert strip_mean(ROW, 3, HORIZONTAL).flatten().tolist() == pytest.approx([2, 3, 7, 8])
    assert strip_mean(ROW.mT, 3, VERTICAL).flatten().tolist() == pytest.approx([2, 3, 7, 8])
    assert strip_mean(ROW, None, HORIZONTAL).item() == 5.25
    assert strip_filter(ROW, torch.tensor([[1.0, 0, 10]]), HORIZONTAL).flatten().tolist() == [33, 60, 123, 66]


def test_fgau_weighs_low_and_high_frequencies_apart():
    unit = FGAU(1, length=None)
    assert torch.equal(unit(ROW), ROW)
    with torch.no_grad():
        unit.low_gains[0].fill_(2)
        unit.high_gains[0].fill_(0.5)
        unit.low_gains[1].fill_(1)
        unit.output_gain.fill_(1)
    torch.testing.assert_close(unit(ROW), ROW + 2 * 5.25 + 1.5 * (ROW - 5.25))


def test_scau_gives_each_image_its_own_taps():
    unit = SCAU(2, length=3)
    with torch.no_grad():
        unit.output_gain.fill_(1)
        for predictor in unit.tap_predictors:
            predictor.weight.fill_(0.5)
    levels = torch.tensor([1.0, -2.0]).view(2, 1, 1, 1)
    across = 3 * levels.sigmoid() * levels
    expected = levels + 3 * across.sigmoid() * across
    torch.testing.assert_close(unit(levels.expand(2, 2, 4, 5)), expected.expand(2, 2, 4, 5))


def test_agsm_takes_one_gradient_step():
    module = AGSM()
    module.degrade, module.transpose = nn.Conv2d(1, 1, 1, bias=False), nn.Conv2d(1, 1, 1, bias=False)
    nn.init.constant_(module.degrade.weight, 0.6)
    nn.init.constant_(module.transpose.weight, 3)
    torch.testing.assert_close(module(ROW), ROW - 0.5 * 3 * (0.6 * ROW - ROW))


@pytest.mark.parametrize("adjustment", [LabAdjustment, HSIAdjustment])
def test_colour_branches_return_an_image_that_spans_their_space(adjustment):
    levels = torch.linspace(0, 1, 5)
    cube = torch.cartesian_prod(levels, levels, levels).T.reshape(1, 3, 5, 25)
    torch.testing.assert_close(adjustment()(cube), cube, atol=0.01, rtol=0)


@pytest.mark.parametrize("level", [0.0, 0.5, 1.0, -0.2, 1.3])
@pytest.mark.parametrize("mixed", [False, True])
def test_gradients_are_finite_on_flat_pictures(level, mixed):
    images = torch.full((1, 3, 24, 24), level, requires_grad=True)
    network = PCAFANet(agsm=False, **SMALL)
    with torch.autocast("cpu", enabled=mixed):
        network(images).float().square().mean().backward()
    assert all(tensor.grad.isfinite().all() for tensor in (images, *network.parameters()))


@pytest.mark.parametrize("part", ["agsm", "acram", "fssam"])
def test_a_disabled_part_is_not_built(part):
    network = PCAFANet(**SMALL, **{part: False})
    built = {type(module).__name__.lower() for module in network.modules()} & {"agsm", "acram", "fssam"}
    assert built == {"agsm", "acram", "fssam"} - {part}
    assert network(torch.rand(1, 3, 1, 1)).shape == (1, 3, 1, 1)


def test_colour_spaces_can_be_chosen():
    assert ACRAM(colour_spaces=["lab", "hsi"])(torch.rand(1, 3, 8, 8)).shape[1] == 6
    with pytest.raises(ValueError, match="hsv"):
        ACRAM(colour_spaces=["hsv"])


def test_the_skip_starts_as_the_identity():
    images = torch.rand(2, 3, 30, 41)
    torch.testing.assert_close(PCAFANet(skip=True, **SMALL)(images), images)
