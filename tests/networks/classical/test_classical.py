import numpy as np
import pytest
import torch
from kornia.color import rgb_to_lab
from kornia.enhance import equalize_clahe
from kornia.filters import guided_blur

from uie_lightning.data.image_files import read_rgb
from uie_lightning.imaging.formation import underwater
from uie_lightning.metrics.scoring import Scorer
from uie_lightning.networks import RGHS, UDCP, Fusion
from uie_lightning.networks.classical.fusion import blend
from uie_lightning.networks.classical.histogram import equalise_lightness, stretch_quantiles, white_balance
from uie_lightning.networks.classical.udcp import guided_filter

METHODS = [UDCP, Fusion, RGHS]


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def test_stretch_uses_the_quantiles_that_sorting_finds():
    images = torch.randint(40, 200, (2, 3, 25, 41)) / 255
    low, high = np.quantile(images.numpy(), [0.05, 0.95], axis=(2, 3), keepdims=True, method="inverted_cdf")
    expected = np.clip((images.numpy() - low) / (high - low), 0, 1)
    np.testing.assert_allclose(stretch_quantiles(images, 0.05), expected, atol=1e-6)


def test_white_balance_keeps_the_order_of_a_nearly_empty_channel():
    ramp = torch.linspace(0, 1, 400).view(1, 1, 20, 20)
    red = white_balance(torch.cat([ramp * 0.004, ramp, ramp], dim=1))[0, 0].flatten()
    assert (red[0], red[-1]) == (0, 1)
    assert (red.diff() >= 0).all()


def test_clahe_agrees_with_kornia():
    shading = torch.linspace(0, 120, 512) + torch.linspace(0, 80, 256)[:, None]
    lightness = (shading + 40 * torch.rand(2, 1, 256, 512) ** 2).round() / 255
    found = equalise_lightness(lightness.expand(-1, 3, -1, -1) * 100)[:, :1] / 100
    # kornia shares the clipped counts out in whole pixels and rounds its curves.
    torch.testing.assert_close(found, equalize_clahe(lightness, clip_limit=3.5), atol=0.03, rtol=0)


def test_guided_filter_agrees_with_kornia_away_from_the_border():
    guide = torch.nn.functional.interpolate(torch.rand(1, 3, 6, 6), size=128, mode="bicubic")
    plane = guide[:, :1] * guide[:, 1:2]
    difference = guided_filter(guide, plane, 8, 1e-3) - guided_blur(guide, plane, 19, 1e-3)
    assert difference[..., 20:-20, 20:-20].abs().mean() < 0.003


def test_udcp_lifts_a_known_veil():
    scene = torch.rand(1, 3, 128, 128)
    scene[:, 1, ::2, ::2] = 0  # The prior: every window has a pixel that is dark in green or blue.
    distance = torch.ones(1, 1, 128, 128)
    distance[..., :16, :] = 100
    veiled = underwater(scene, distance, torch.full((1, 3), 0.5), torch.tensor([[0.1, 0.7, 0.8]]))
    torch.testing.assert_close(UDCP(radius=8)(veiled)[..., 64:, :], scene[..., 64:, :], atol=0.01, rtol=0)


def test_a_pyramid_with_one_weight_everywhere_collapses_to_the_weighted_image():
    images = torch.rand(2, 3, 37, 53)
    torch.testing.assert_close(blend(images, torch.full((2, 1, 37, 53), 0.3), 5), 0.3 * images)


def test_rghs_boosts_chroma_by_its_curve():
    images = torch.tensor([[0.0] * 3, [1.0] * 3, [0.6, 0.5, 0.4]]).T.reshape(1, 3, 1, 3)
    before, after = rgb_to_lab(images)[0, 1:, 0, 2], rgb_to_lab(RGHS()(images))[0, 1:, 0, 2]
    torch.testing.assert_close(after, before * 1.3 ** (1 - before.abs() / 128), atol=0.02, rtol=0)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("size", [(1, 1), (9, 17), (64, 64)])
@pytest.mark.parametrize("colour", [(0, 0, 0), (1, 1, 1), (0.5, 0.5, 0.5), (0, 0.5, 0.6)])
def test_flat_pictures_stay_flat_and_in_range(method, size, colour):
    output = method()(torch.tensor(colour, dtype=torch.float32).view(1, 3, 1, 1).repeat(1, 1, *size))
    assert output.shape == (1, 3, *size)
    assert 0 <= output.min() <= output.max() <= 1
    assert (output.amax((2, 3)) - output.amin((2, 3))).max() < 1 / 255


@pytest.mark.parametrize(("method", "folder", "least_psnr"), [(UDCP, "UDCP", 21), (Fusion, "FE", 28)])
def test_outputs_on_u45_resemble_its_authors(shared_data, method, folder, least_psnr):
    names = [path.name for path in (shared_data / "U45").glob("*.png")]
    ours = torch.cat([method()(read_rgb(shared_data / "U45" / name)[None] / 255) for name in names])
    theirs = torch.stack([read_rgb(shared_data / "U45-methods" / folder / name) for name in names])
    scorer = Scorer(names=["uciqe"])
    our_uciqe, their_uciqe = (np.mean([image.values["uciqe"] for image in scorer(batch)]) for batch in (ours, theirs))
    assert our_uciqe == pytest.approx(their_uciqe, abs=0.03)
    assert np.mean([image.values["psnr"] for image in Scorer(names=["psnr"])(ours, theirs)]) > least_psnr
