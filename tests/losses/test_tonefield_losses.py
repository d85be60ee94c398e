import math

import pytest
import torch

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
