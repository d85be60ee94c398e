import math

import pytest
import torch

from uie_lightning.imaging.colour import hsi_to_rgb, quantise, rgb_to_hsi, stretch
from uie_lightning.imaging.formation import underwater


def pixel(*values):
    return torch.tensor(values, dtype=torch.float32).view(1, 3, 1, 1)


@pytest.mark.parametrize(
    ("rgb", "hsi"),
    [
        ((1, 0, 0), (0, 1, 1 / 3)),
        ((0, 0, 1), (4 * math.pi / 3, 1, 1 / 3)),
        ((0.5, 0.5, 0.2), (math.pi / 3, 0.5, 0.4)),
        ((0.3, 0.3, 0.3), (0, 0, 0.3)),
    ],
)
def test_hsi_of_known_colours(rgb, hsi):
    torch.testing.assert_close(rgb_to_hsi(pixel(*rgb)), pixel(*hsi))


def test_hsi_round_trip():
    images = torch.rand(2, 3, 32, 32, generator=torch.Generator().manual_seed(0))
    images[:, :, 0] = 0
    images[:, :, 1] = 1
    torch.testing.assert_close(hsi_to_rgb(rgb_to_hsi(images)), images)


def test_stretch_is_per_image_and_channel():
    images = torch.tensor([[0.2, 0.3, 0.6], [0.0, 0.1, 0.2]]).view(2, 1, 1, 3)
    torch.testing.assert_close(stretch(images).flatten(), torch.tensor([0, 0.25, 1, 0, 0.5, 1]), atol=1e-4, rtol=0)


def test_quantise_rounds_half_up_and_clamps():
    assert quantise(torch.tensor([-1, 0.4 / 255, 0.6 / 255, 0.5, 2])).tolist() == [0, 0, 1, 128, 255]


def test_formation_model_at_two_metres():
    seen = underwater(
        pixel(1, 0.5, 0), torch.full((1, 1, 1, 1), 2.0), torch.tensor([0.5, 0.9, 1]), torch.tensor([0.2, 0.8, 0.6])
    )
    torch.testing.assert_close(seen, pixel(0.25 + 0.2 * 0.75, 0.5 * 0.81 + 0.8 * 0.19, 0))
