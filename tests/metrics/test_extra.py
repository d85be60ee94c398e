import math
import os

import pytest
import torch
import torchvision
import yaml
from torchmetrics.functional.image import learned_perceptual_image_patch_similarity

from uie_lightning.bench.scoring import textured_images
from uie_lightning.configs import CONFIG_FOLDER
from uie_lightning.errors import UserError
from uie_lightning.metrics.extra import ExtraMetric
from uie_lightning.metrics.results import metrics_of, read_results
from uie_lightning.metrics.scoring import Scorer
from uie_lightning.runs.scorer import extra_metrics

VARIATION = {"_target_": "torchmetrics.image.TotalVariation"}
MULTISCALE = {"_target_": "torchmetrics.image.MultiScaleStructuralSimilarityIndexMeasure", "data_range": 1.0}


def test_lpips_sees_images_in_its_own_range_and_leaves_the_seed_alone(monkeypatch):
    untrained = torch.nn.Module()
    untrained.features = torch.nn.Sequential(
        *(
            layer
            for sizes, more in (((3, 64), 2), ((64, 192), 2), ((192, 384), 1), ((384, 256), 1), ((256, 256), 1))
            for layer in (torch.nn.Conv2d(*sizes, 3, stride=2, padding=1), *[torch.nn.ReLU()] * more)
        )
    )
    monkeypatch.setattr(torchvision.models, "alexnet", lambda **_: untrained)
    state, environment = torch.get_rng_state(), dict(os.environ)
    (lpips,) = extra_metrics(yaml.safe_load((CONFIG_FOLDER / "scores/extra/lpips.yaml").read_text()))
    assert torch.equal(state, torch.get_rng_state()) and os.environ == environment
    assert (lpips.metric.title, lpips.metric.higher_is_better, lpips.metric.needs) == ("LPIPS", False, "reference")
    image, reference = textured_images(2, 64, 64).split(1)
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")
    wanted = learned_perceptual_image_patch_similarity(image / 127.5 - 1, reference / 127.5 - 1)
    assert lpips(image, reference) == pytest.approx([wanted.item()], rel=1e-4)


def test_an_image_that_a_metric_refuses_is_undefined_with_its_reason():
    scorer = Scorer(names=["psnr"], extra=extra_metrics({"ms_ssim": MULTISCALE, "tv": VARIATION}))
    image, reference = textured_images(2, 32, 32).split(1)
    (scores,) = scorer(image, reference)
    assert math.isnan(scores.values["ms_ssim"]) and "ValueError" in scores.reasons["ms_ssim"]
    variation = sum((image / 255).diff(dim=side).abs().sum() for side in (2, 3))
    assert scorer(image)[0].values == pytest.approx({"tv": variation.item()})


def test_pyiqas_attributes_describe_a_metric():
    class InferenceModel(torch.nn.Module):
        lower_better, metric_mode = True, "FR"

        def forward(self, target, ref=None):
            return (target - ref).abs().mean().view(1, 1)

    extra = ExtraMetric("mae", InferenceModel())
    assert (extra.metric.higher_is_better, extra.metric.needs) == (False, "reference")
    assert extra(torch.full((2, 3, 4, 4), 0.2001), torch.zeros(2, 3, 4, 4)) == pytest.approx([0.2, 0.2])


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        ({"psnr": VARIATION}, "cannot name"),
        ({"tv": "torchmetrics.image.TotalVariation"}, "_target_"),
        ({"tv": {"_target_": "absent.Metric"}}, "absent"),
        ({"l1": {"_target_": "torch.nn.L1Loss"}}, "higher_is_better"),
        ({"l1": {"_target_": "torch.nn.L1Loss", "reduction": "none", "higher_is_better": False}}, "one number"),
    ],
)
def test_a_metric_that_cannot_work_is_refused_at_once(nodes, cause):
    with pytest.raises(UserError, match=cause):
        extra_metrics(nodes)


def test_evaluate_describes_an_extra_metric_in_its_results(tmp_path, hydra_command):
    node = "{_target_:torch.nn.functional.l1_loss,_partial_:true,higher_is_better:false,title:MAE}"
    overrides = ["model=identity", "data=demo", "data.scenes=8", "data.image_size=32", f"+scores.extra.l1={node}"]
    hydra_command("evaluate", tmp_path, *overrides)
    results, images = read_results(tmp_path)
    metric = metrics_of(results)[-1]
    assert (metric.title, metric.sign, metric.definition) == ("MAE", -1, "torch.nn.functional.l1_loss()")
    assert all(0 < image.output.values["l1"] == image.input.values["l1"] < 1 for image in images)
