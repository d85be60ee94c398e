import pytest
import torch

from uie_lightning.bench.subjects import training_config
from uie_lightning.configs import CONFIG_FOLDER
from uie_lightning.runs.assemble import build_loss

LOSSES = sorted({path.stem for path in (CONFIG_FOLDER / "loss").glob("*.yaml")} - {"base"})


@pytest.mark.parametrize("name", LOSSES)
def test_every_loss_has_finite_gradients_on_flat_and_wild_pictures_in_any_precision(name):
    feature_network = ["loss.perceptual.pretrained=false", "loss.perceptual.backbone=resnet10t"]
    loss = build_loss(training_config("pcafa", [f"loss={name}", *feature_network]).loss)
    levels = torch.tensor([0, 1, 0.5, -0.3, 1.4]).view(5, 1, 1, 1).repeat(1, 3, 32, 32)
    for mixed in (False, True):
        output = levels.clone().requires_grad_()
        with torch.autocast("cpu", enabled=mixed):
            total, _ = loss(output, levels.clamp(0, 1))
        total.backward()
        assert total.isfinite() and output.grad.isfinite().all()
