import math

import pytest
import torch

from uie_lightning.losses.harm import AddedViolet, LiftedBlacks, TintedWhites
from uie_lightning.losses.log_mse import LogMSE
from uie_lightning.losses.pair_ssim import PairSSIMLoss


def test_log_mse_takes_the_logarithm_of_each_image():
    output = torch.tensor([0.1, 0.01]).view(2, 1, 1, 1).expand(2, 3, 4, 4)
    assert LogMSE(floor=0)(output, torch.zeros_like(output)) == pytest.approx(math.log(1e-3), abs=1e-5)


def test_pair_ssim_charges_for_lost_contrast():
    target = torch.tensor([0.6, 0.4]).view(1, 1, 2, 1)
    assert PairSSIMLoss()(target, target) == 0
    assert PairSSIMLoss()(torch.full_like(target, 0.5), target) == pytest.approx(0.01 / (0.01 + 0.03**2))


@pytest.mark.parametrize("loss", [LogMSE(), PairSSIMLoss()])
@pytest.mark.parametrize("level", [-0.2, 0.0, 1.0])
def test_gradients_are_finite_on_flat_pictures(loss, level):
    output = torch.full((1, 3, 5, 4), level, requires_grad=True)
    loss(output, torch.zeros_like(output)).backward()
    assert output.grad.isfinite().all()


def test_larger_windows_see_a_pattern_that_pairs_miss():
    target = torch.tensor([0.6, 0.4]).repeat(1, 1, 4, 2)
    flat = torch.full_like(target, 0.5)
    assert PairSSIMLoss(rows=4, columns=4)(flat, target) == pytest.approx(0.01 / (0.01 + 0.03**2))
    assert PairSSIMLoss()(flat, target) < 0.05


@pytest.mark.parametrize(
    ("loss", "true", "harmed", "harmless"),
    [
        (TintedWhites(), (0.9, 0.9, 0.9), (0.6, 0.9, 0.9), (0.7, 0.7, 0.7)),
        (LiftedBlacks(), (0.03, 0.03, 0.03), (0.03, 0.03, 0.2), (0.0, 0.0, 0.0)),
        (AddedViolet(), (0.3, 0.4, 0.5), (0.45, 0.4, 0.5), (0.38, 0.4, 0.7)),
    ],
)
def test_each_harm_is_charged_for_and_other_errors_are_not(loss, true, harmed, harmless):
    true, harmed, harmless = (
        torch.tensor(each).view(1, 3, 1, 1).expand(1, 3, 4, 4) for each in (true, harmed, harmless)
    )
    assert loss(harmed, true) > 0.02
    assert loss(harmless, true) == 0
