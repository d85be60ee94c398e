"""Agreement with outside implementations."""

import csv

import numpy as np
import pytest
import torch
from skimage.color import deltaE_ciede2000, rgb2lab
from torchmetrics.functional.image import structural_similarity_index_measure

from uie_lightning.bench import plain_metrics
from uie_lightning.bench.scoring import stand_in_models, textured_images
from uie_lightning.data.image_files import read_rgb
from uie_lightning.metrics.brisque import brisque
from uie_lightning.metrics.ciede2000 import ciede2000, colour_difference
from uie_lightning.metrics.fidelity import psnr, ssim
from uie_lightning.metrics.niqe import niqe
from uie_lightning.metrics.scoring import Scorer
from uie_lightning.metrics.table import NO_REFERENCE
from uie_lightning.metrics.uciqe import uciqe
from uie_lightning.metrics.uiqm import uiqm_with_parts
from uie_lightning.results.folder_scoring import score_folder

TOLERANCES = {"uciqe": 1e-4, "niqe": 5e-3, "brisque": 0.05, "uciqe_python": 1e-6}


@pytest.fixture(scope="module")
def expected(shared_data):
    with (shared_data / "u45_expected.csv").open() as file:
        return {row["name"]: row for row in csv.DictReader(file)}


@pytest.fixture(scope="module")
def u45(shared_data, expected):
    return torch.stack([read_rgb(shared_data / "U45" / name) for name in expected])


def assert_matches(value, row, column):
    # The published UCIQE of this image is one lightness level away in its contrast term.
    tolerance = 1.2e-3 if (row["name"], column) == ("44.png", "uciqe") else TOLERANCES.get(column, 1e-5)
    assert value == pytest.approx(float(row[column]), abs=tolerance), (row["name"], column)


def assert_all_match(scorer, columns, shared_data, u45, expected):
    from_files = {image.name: image.output for image in score_folder(shared_data / "U45", scorer).images}
    ways = [[from_files[name] for name in expected], scorer(u45 / 255)]
    ways.append([scores for batch in u45.split(7) for scores in scorer(batch)])
    for way in ways:
        for scores, row in zip(way, expected.values(), strict=True):
            for metric, column in columns.items():
                assert_matches(scores.values[metric], row, column)


def test_u45_from_files_and_from_tensors_at_any_batch_size(shared_data, u45, expected):
    columns = {name: name for name in NO_REFERENCE}
    assert_all_match(Scorer(names=NO_REFERENCE), columns, shared_data, u45, expected)


@pytest.mark.parametrize(("metric", "variant"), [("uiqm", "block8"), ("uiqm", "fractional"), ("uciqe", "python")])
def test_u45_variants(shared_data, u45, expected, metric, variant):
    scorer = Scorer(names=[metric], **{f"{metric}_variant": variant})
    assert scorer.protocol[f"{metric}_variant"] == variant
    assert_all_match(scorer, {metric: f"{metric}_{variant}"}, shared_data, u45, expected)


def test_u45_with_the_true_luma_weight(u45):
    assert uiqm_with_parts(u45, variant="luma")[:, 0].mean() == pytest.approx(2.5030, abs=1e-4)


@pytest.mark.parametrize("size", [(197, 301), (531, 503)])
def test_odd_sizes_agree_with_the_plain_definitions(size):
    images = textured_images(2, *size)
    niqe_model, brisque_model = stand_in_models()
    ours = [uiqm_with_parts(images)[:, 0], uciqe(images), niqe(images, niqe_model), brisque(images, brisque_model)]
    for scores, image in zip(torch.stack(ours).T, images.permute(0, 2, 3, 1).numpy(), strict=True):
        plain = [plain_metrics.plain_uiqm(image), plain_metrics.plain_uciqe(image)]
        plain += [plain_metrics.plain_niqe(image, niqe_model), plain_metrics.plain_brisque(image, brisque_model)]
        assert scores.tolist() == pytest.approx(plain, rel=1e-6)


def test_psnr_is_over_rgb_and_per_image():
    references = torch.full((2, 3, 8, 8), 100, dtype=torch.uint8)
    images = references.clone()
    images[0, 2] += 30
    images[1] -= 1
    assert psnr(images, references).tolist() == pytest.approx([10 * np.log10(255**2 / 300), 20 * np.log10(255)])


@pytest.mark.parametrize("size", [(11, 13), (64, 80), (300, 900)])
def test_ssim_equals_torchmetrics(size):
    images, others = textured_images(2, *size).split(1)
    references = images // 2 + others // 3
    wanted = structural_similarity_index_measure(images / 255, references / 255, data_range=1.0)
    assert ssim(images, references).item() == pytest.approx(wanted.item(), abs=2e-5)


def test_colour_difference_equals_scikit_image_all_round_the_hue_circle():
    first, second = np.random.default_rng(0).uniform((0, -100, -100), (100, 100, 100), (2, 5000, 3))
    first[:100, 1:] = second[50:150, 1:] = 0
    ours = colour_difference(torch.tensor(first), torch.tensor(second))
    np.testing.assert_allclose(ours, deltaE_ciede2000(first, second), atol=1e-9)


def test_ciede2000_of_images_equals_scikit_image():
    images = textured_images(2, 190, 210)
    wanted = deltaE_ciede2000(*rgb2lab(images.permute(0, 2, 3, 1).numpy())).mean()
    # scikit-image rounds the sRGB matrix differently.
    assert ciede2000(*images.split(1)).item() == pytest.approx(wanted, abs=5e-3)
