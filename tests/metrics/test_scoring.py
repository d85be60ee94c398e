import math
import pickle
import subprocess
import sys

import pytest
import torch

from uie_lightning import metrics
from uie_lightning.bench.scoring import textured_images
from uie_lightning.errors import UserError
from uie_lightning.metrics.scoring import Scorer
from uie_lightning.metrics.table import FULL_REFERENCE, NO_REFERENCE

UNFITTED = (*FULL_REFERENCE, "uiqm", "uicm", "uism", "uiconm", "uciqe")


def flat(colour):
    return torch.tensor(colour, dtype=torch.uint8).view(1, 3, 1, 1).expand(1, 3, 200, 200)


@pytest.mark.parametrize(
    ("colour", "uiqm", "uciqe"),
    [((0, 0, 0), 0, 0.2576), ((128,) * 3, 0, 0.205405), ((255,) * 3, 0, 0.149113), ((20, 120, 140), 0.67918, 0.204151)],
)
def test_flat_images(colour, uiqm, uciqe):
    (scores,) = Scorer(names=["uiqm", "uciqe"])(flat(colour))
    assert scores.values == pytest.approx({"uiqm": uiqm, "uciqe": uciqe}, abs=1e-6)


def test_a_flat_image_has_no_natural_statistics_and_leaves_its_neighbours_alone(shared_data):
    scorer, textured = Scorer(names=["niqe", "brisque"]), textured_images(1, 200, 200)
    *flats, last = scorer(torch.cat([*(flat((level,) * 3) for level in (0, 77, 255)), textured]))
    for scores in flats:
        assert all(math.isnan(scores.values[name]) and "flat" in scores.reasons[name] for name in scorer.names)
    assert last.values == pytest.approx(scorer(textured)[0].values)


def test_letterboxed_and_redless_images_have_every_score(shared_data):
    images = textured_images(3, 300, 300)
    images[0, :, :110] = 0
    images[1, 0] = 0
    images[2, :, :110] = 200
    scorer = Scorer(names=NO_REFERENCE)
    for image, scores in zip(images, scorer(images), strict=True):
        assert not scores.reasons
        assert scores.values == pytest.approx(scorer(image[None])[0].values)


@pytest.mark.parametrize(
    ("size", "undefined"),
    [
        ((1, 1), {"ssim", "uiqm", "uism", "uiconm", "niqe", "brisque"}),
        ((9, 300), {"ssim", "uiqm", "uism", "uiconm", "niqe"}),
        ((32, 32), {"niqe"}),
        ((128, 128), {"niqe"}),
        ((96, 192), set()),
    ],
)
def test_small_images_say_which_scores_they_lack(shared_data, size, undefined):
    (scores,) = Scorer(names=FULL_REFERENCE + NO_REFERENCE)(*textured_images(2, *size).split(1))
    assert {name for name, value in scores.values.items() if math.isnan(value)} == undefined == set(scores.reasons)
    assert all("too small" in reason for reason in scores.reasons.values())


def test_without_parameter_files_the_other_scores_come_out(tmp_path):
    (scores,) = Scorer(names=FULL_REFERENCE + NO_REFERENCE, params_dir=tmp_path)(textured_images(1, 200, 200))
    assert tuple(scores.values) == NO_REFERENCE
    assert set(scores.reasons) == {"niqe", "brisque"}
    assert str(tmp_path) in scores.reasons["niqe"]


def test_floats_score_as_their_saved_png_even_under_autocast():
    images, references = textured_images(2, 40, 50).split(1)
    noisy = (images + 0.8 * torch.rand(images.shape) - 0.4) / 255
    scorer = Scorer(names=UNFITTED)
    with torch.autocast("cpu"):
        scores = scorer(noisy.requires_grad_().to(memory_format=torch.channels_last), references)
    assert scores == scorer(images, references)


def test_nan_pixels_and_identical_images_are_undefined():
    references = textured_images(2, 20, 20)
    images = references / 255
    images[0, 1, 3, 3] = torch.nan
    broken, identical = Scorer(names=UNFITTED)(images, references)
    assert broken.reasons == dict.fromkeys(UNFITTED, "the image holds NaN")
    assert list(identical.reasons) == ["psnr"]
    assert (identical.values["ssim"], identical.values["ciede2000"]) == pytest.approx((1, 0))


@pytest.mark.parametrize("settings", [{"names": ["uqim"]}, {"names": ["uiqm"], "uiqm_variant": "other"}])
def test_unknown_names_list_the_choices(settings):
    with pytest.raises(UserError, match="choose from"):
        Scorer(**settings)


@pytest.mark.parametrize("images", [torch.rand(3, 20, 20), torch.rand(1, 20, 20, 3), torch.ones(1, 3, 20, 20).long()])
def test_other_layouts_and_types_are_refused(images):
    with pytest.raises(ValueError, match="Expected"):
        metrics.UIQM()(images)


@pytest.mark.parametrize("class_name", metrics.__all__)
def test_torchmetrics_classes_give_the_scorers_mean_at_any_batch_size(request, class_name):
    name = class_name.lower()
    if name not in UNFITTED:
        request.getfixturevalue("shared_data")
    images = textured_images(5, 96, 192) / 255
    images[2] = torch.nan
    batches = (images, images.flip(3)) if name in FULL_REFERENCE else (images,)
    wanted = torch.tensor([scores.values[name] for scores in Scorer(names=[name])(*batches)]).nanmean()
    for batch_size in (2, 5):
        metric = getattr(metrics, class_name)()
        for batch in zip(*(tensor.split(batch_size) for tensor in batches), strict=True):
            metric(*batch)
        assert metric.compute().item() == pytest.approx(wanted.item())
        assert (metric.count, metric.undefined) == (4, 1)


@pytest.mark.skipif(not torch.accelerator.is_available(), reason="needs a GPU")
def test_a_gpu_gives_the_same_scores():
    device = torch.accelerator.current_accelerator()
    images, references = textured_images(4, 200, 200).split(2)
    scorer = Scorer(names=FULL_REFERENCE + NO_REFERENCE)
    for on_gpu, on_cpu in zip(
        scorer(images.to(device), references.to(device)), scorer(images, references), strict=True
    ):
        assert on_gpu.values == pytest.approx(on_cpu.values, nan_ok=True)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_a_20_megapixel_photo_takes_under_3_gb(shared_data):
    script = """
import pathlib, torch
from uie_lightning.metrics.table import NO_REFERENCE
from uie_lightning.metrics.scoring import Scorer
(scores,) = Scorer(names=NO_REFERENCE)(torch.randint(256, (1, 3, 3650, 5480), dtype=torch.uint8))
assert not scores.reasons
print(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
"""
    kibibytes = int(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout)
    assert kibibytes * 1024 < 3e9


def test_torchmetrics_classes_survive_pickling_and_keep_their_variant():
    images, metric = textured_images(2, 40, 40), pickle.loads(pickle.dumps(metrics.UISM(variant="luma")))
    wanted = [scores.values["uism"] for scores in Scorer(names=["uism"], uiqm_variant="luma")(images)]
    assert type(metric) is metrics.UISM and metric(images).item() == pytest.approx(sum(wanted) / 2)
    assert metric(images) != metrics.UISM()(images)


def test_the_table_and_the_results_are_read_without_torch():
    script = "import sys, uie_lightning.metrics.table, uie_lightning.metrics.results; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
