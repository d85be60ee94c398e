import math

import pytest
import torch
from kornia.color import lab_to_rgb, rgb_to_lab

from uie_lightning.losses.adversarial import LeastSquaresGAN, WassersteinGAN
from uie_lightning.losses.box_ssim import BoxSSIMLoss
from uie_lightning.losses.colour_spaces import LabLoss, LChLoss
from uie_lightning.losses.gradient import GradientDifference
from uie_lightning.losses.summed import SummedError


class LinearCritic(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = torch.nn.Parameter(torch.tensor(3.0))

    def forward(self, candidate, condition):
        return self.gain * candidate[0]


def flat(value):
    return torch.full((2, 1, 2, 2), value)


def from_lab(*lab):
    return lab_to_rgb(torch.tensor(lab, dtype=torch.float32).view(1, 3, 1, 1))


def test_least_squares_by_hand():
    loss = LeastSquaresGAN(critic=LinearCritic(), critic_weight=5)
    assert loss.generator_loss([flat(0.5)], flat(0.0)).item() == 0.5**2
    assert loss.critic_loss([flat(0.5)], [flat(1.0)], flat(0.0)).item() == 5 * (2**2 + 1.5**2)
    assert LeastSquaresGAN(critic=LinearCritic(), sum_patches=True).generator_loss([flat(0.5)], flat(0.0)).item() == 1


def test_wasserstein_by_hand():
    loss = WassersteinGAN(critic=LinearCritic(), penalty=10)
    assert loss.generator_loss([flat(0.5)], flat(0.0)).item() == -1.5
    # Four pixels of slope 3 have a norm of 6, which is 3 in the range [−1, 1].
    assert loss.critic_loss([flat(0.5)], [flat(1.0)], flat(0.0)).item() == pytest.approx(1.5 - 3 + 10 * (3 - 1) ** 2)


@pytest.mark.parametrize("objective", [LeastSquaresGAN, WassersteinGAN])
def test_each_players_loss_trains_only_that_player(objective):
    loss, candidate = objective(critic=LinearCritic()), flat(0.5).requires_grad_()
    players = [candidate, loss.critic.gain]
    fooling, judging = (
        loss.generator_loss([candidate], flat(0.0)),
        loss.critic_loss([candidate], [flat(1.0)], flat(0.0)),
    )
    assert [grad is not None for grad in torch.autograd.grad(fooling, players, allow_unused=True)] == [True, False]
    assert [grad is not None for grad in torch.autograd.grad(judging, players, allow_unused=True)] == [False, True]


def test_gradient_difference_compares_the_strength_of_edges_not_their_sign():
    edge = torch.tensor([[0.0, 1.0], [0.0, 1.0]]).view(1, 1, 2, 2)
    assert GradientDifference()(1 - edge, edge) == 0
    assert GradientDifference()(edge / 4, edge) == 0.75 / 2


def test_summed_error_does_not_grow_with_the_batch():
    assert SummedError()(flat(0.5), flat(0.0)) == 4 * 0.25
    assert SummedError(power=1)(flat(0.0), flat(0.5)) == 4 * 0.5


def test_box_ssim_of_flat_pictures_is_the_luminance_term():
    found = BoxSSIMLoss()(torch.full((1, 3, 16, 16), 0.2), torch.full((1, 3, 16, 16), 0.4))
    assert found.item() == pytest.approx(1 - (0.16 + 1e-4) / (0.2 + 1e-4), abs=1e-3)


def test_lab_loss_equals_the_bounded_cross_entropy_over_the_whole_grid():
    output, target = torch.rand(2, 1, 3, 4, 4, generator=torch.Generator().manual_seed(0))
    found, wanted = (rgb_to_lab(images).clamp(-80, 80)[0].flatten(1).T for images in (output, target))
    grid = torch.cartesian_prod(*[torch.arange(-3, 4) * 160 / 7] * 2)
    logits, labels = (-(lab[:, None, 1:] - grid).square().sum(2) for lab in (found, wanted))
    cross_entropy = -(labels.softmax(1) * logits.softmax(1).clamp(0.001, 0.999).log()).sum()
    torch.testing.assert_close(LabLoss()(output, target), (found - wanted)[:, 0].abs().mean() + cross_entropy)


def test_a_pixel_far_off_in_lab_costs_no_more_than_one_a_cell_off():
    target = from_lab(50, 0, 0)
    for a in (23, 46):
        assert LabLoss()(from_lab(50, a, 0), target).item() == pytest.approx(math.log(1000), abs=0.01)


def test_lch_loss_by_hand_across_the_seam_of_the_hue_circle():
    # The output's hue of −135° lies halfway between the bins at 180° and 270°; the target's is 180°.
    found = LChLoss()(from_lab(60, -10, -10), from_lab(50, -20, 0))
    half, none = math.log(1.04 / 0.51), math.log(1.04 / 0.01)
    hue = (0.999 * half + 0.001 * (half + 2 * none)) / 4
    assert found.item() == pytest.approx(10 + (20 - math.sqrt(200)) + hue, abs=0.002)


@pytest.mark.parametrize("loss", [LabLoss(), LChLoss(), GradientDifference(), SummedError(power=1), BoxSSIMLoss()])
@pytest.mark.parametrize("value", [-0.2, 0.0, 0.5, 1.0, 1.3])
@pytest.mark.parametrize("mixed", [False, True])
def test_gradients_are_finite_on_flat_and_out_of_range_pictures(loss, value, mixed):
    output = torch.full((1, 3, 16, 16), value, requires_grad=True)
    with torch.autocast("cpu", enabled=mixed):
        total = loss(output, torch.rand(1, 3, 16, 16))
    total.backward()
    assert total.isfinite()
    assert output.grad.isfinite().all()
