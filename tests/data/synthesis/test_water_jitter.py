import pytest
import torch

from uie_lightning.data.synthesis.water_jitter import DiveJitter, WaterJitter

NONE = dict.fromkeys(["balanced", "filtered", "swapped", "dark", "open_water", "no_red"], 0.0)
TARGETS = torch.rand(2, 3, 8, 8, generator=torch.Generator().manual_seed(0))
INPUTS = TARGETS * torch.tensor([0.2, 0.6]).view(2, 1, 1, 1) + 0.1


def jitter(**shares):
    torch.manual_seed(0)
    return WaterJitter(**NONE | shares)(INPUTS, TARGETS)


def test_no_shares_change_nothing():
    assert all(map(torch.equal, jitter(), (INPUTS, TARGETS)))


def test_balanced_pictures_are_their_own_targets():
    assert all(torch.equal(images, TARGETS) for images in jitter(balanced=1))


def test_filtered_pictures_lie_between_input_and_target():
    assert ((jitter(filtered=1)[0] - TARGETS).abs() < (INPUTS - TARGETS).abs()).all()


def test_swapping_takes_the_other_pair_s_water():
    assert torch.allclose(jitter(swapped=1)[0][0].std((1, 2)), TARGETS[0].std((1, 2)) * 0.6, atol=1e-5)


def test_dark_pictures_recover_half_their_stops():
    inputs, targets = jitter(dark=1)
    assert (inputs < 0.36 * INPUTS).all()
    assert torch.allclose((targets / TARGETS).square(), inputs / INPUTS)


def test_open_water_is_a_ramp_to_leave_alone():
    inputs, targets = jitter(open_water=1)
    assert torch.equal(inputs, targets)
    assert inputs.diff(n=2, dim=2).abs().max() < 1e-6


def test_losing_red_keeps_green_and_blue():
    inputs, _ = jitter(no_red=1)
    assert torch.equal(inputs[:, 1:], INPUTS[:, 1:])
    assert inputs[:, 0].mean() < 0.6 * INPUTS[:, 0].mean()


def test_shares_above_one_are_refused():
    with pytest.raises(ValueError, match="at most 1"):
        jitter(dark=0.6, balanced=0.6)


def test_exposure_leaves_a_corrected_target_and_takes_a_kept_one_along():
    torch.manual_seed(1)
    inputs, targets = DiveJitter(boards=0)(torch.stack([INPUTS[0], TARGETS[1]]), TARGETS)
    assert not torch.allclose(inputs[0], INPUTS[0]) and torch.equal(targets[0], TARGETS[0])
    assert not torch.allclose(inputs[1], TARGETS[1]) and torch.equal(inputs[1], targets[1])


def test_a_board_has_the_waters_cast_and_a_white_target_in_thumbnail_and_sample():
    water = torch.tensor([0.1, 0.4, 0.5]).view(1, 3, 1, 1).repeat(1, 1, 64, 80)
    inputs, targets = DiveJitter(exposure=1, boards=1)(water, torch.full_like(water, 0.5))
    board = targets[0].amin(0) >= 0.8
    assert board[:, :64].any() and board[:, 64:].any()
    assert torch.equal(board, inputs[0, 1] > 0.4) and (inputs[0, 0] < inputs[0, 1]).all()
