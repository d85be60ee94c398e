import pytest
import torch
from lightning import Trainer
from torch.utils.data import DataLoader

from uie_lightning.data.synthesis.water_jitter import WaterJitter
from uie_lightning.losses.log_mse import LogMSE
from uie_lightning.losses.weighted import WeightedLoss
from uie_lightning.networks.tonefield.detail import ToneFieldDetail
from uie_lightning.networks.tonefield.network import ToneField
from uie_lightning.training.muon import Muon
from uie_lightning.training.schedules import cosine
from uie_lightning.training.tonefield import ToneFieldDetailModule, ToneFieldModule
from uie_lightning.weights.record import ModelRecord


@pytest.mark.parametrize(
    ("kind", "make", "size", "augment"),
    [
        (ToneFieldModule, lambda: ToneField(width=4, hidden=16, dropout=0), (70, 90), WaterJitter()),
        (ToneFieldDetailModule, lambda: ToneFieldDetail(width=4, hidden=16, detail=4, dropout=0), (64, 128), None),
    ],
)
def test_training_on_samples_improves_whole_pictures(kind, make, size, augment):
    torch.manual_seed(0)
    scenes = torch.nn.functional.interpolate(torch.rand(4, 3, 6, 6), size, mode="bilinear")
    inputs, targets = 0.3 * scenes + 0.2, scenes * torch.tensor([0.5, 1, 1]).view(3, 1, 1)
    pairs = [{"name": str(index), "input": inputs[index], "target": targets[index]} for index in range(4)]
    network = make()
    before = (network(inputs) - targets).square().mean()
    module = kind(
        network=network,
        loss=WeightedLoss({"log_mse": LogMSE()}, {"log_mse": 1}),
        optimizer=lambda groups: Muon(groups, lr=0.02),
        schedule=cosine,
        record=ModelRecord(class_name="ToneField", method="tonefield"),
        augment=augment,
    )
    trainer = Trainer(accelerator="cpu", max_epochs=40, limit_val_batches=0, barebones=True)
    trainer.fit(module, DataLoader(pairs, 4))
    assert (network(inputs) - targets).square().mean() < before / 4
