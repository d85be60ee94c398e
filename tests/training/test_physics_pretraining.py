from random import Random
from unittest.mock import Mock

import pytest
import torch

from uie_lightning.errors import UserError
from uie_lightning.networks.baselines.water_physics import WaterEstimate, WaterPhysics
from uie_lightning.training.physics_pretraining import PhysicsPretraining, physics_loss

# The same residual energy in every channel, and no background light.
WATER = {"grey": {"residual_energy": [[0.9] * 3, [0.9] * 3], "background": [[0] * 3, [0] * 3]}}


@pytest.fixture(scope="module")
def pretraining():
    return PhysicsPretraining(water=WATER, generated=True, farthest=8.0, lr=1e-2)


def test_the_targets_obey_the_formation_model(pretraining):
    _, depth, attenuation, transmission = pretraining.draw(Random(0), 16)
    torch.testing.assert_close((-attenuation).exp(), torch.full((2, 3), 0.9))
    torch.testing.assert_close(transmission, 0.9 ** (8 * depth))


def test_pretraining_halves_the_error_and_leaves_the_networks_frozen(pretraining):
    torch.manual_seed(0)
    physics = WaterPhysics(width=8, size=16).eval()
    images, *truth = pretraining.draw(Random(1), 16)
    before = physics_loss(physics(images), WaterEstimate(*truth))
    pretraining.fit(physics, 60)
    assert physics_loss(physics(images), WaterEstimate(*truth)) < before / 2
    assert not physics.training
    assert not any(weight.requires_grad for weight in physics.parameters())


def test_networks_loaded_from_a_checkpoint_are_not_pretrained_again(pretraining):
    trained, loaded = WaterPhysics(width=4, size=16), WaterPhysics(width=4, size=16)
    pretraining.fit(trained, 1)
    assert not loaded.is_trained()
    loaded.load_state_dict(trained.state_dict())
    pretraining.on_fit_start(Mock(estimated_stepping_batches=5), loaded)
    torch.testing.assert_close(loaded.state_dict(), trained.state_dict(), atol=0, rtol=0)


def test_by_default_the_scenes_are_those_in_the_data_folder(tmp_path, monkeypatch, write_pictures):
    monkeypatch.setenv("UIE_DATA_DIR", str(tmp_path))
    with pytest.raises(UserError, match=r"NYU: no scenes with depth.*physics\.root.*generated=true"):
        PhysicsPretraining(water=WATER).draw(Random(0), 16)
    write_pictures(tmp_path / "NYU", ["images/a.png", "depths/a.png"])
    assert PhysicsPretraining(water=WATER).source.name == "synthetic-nyu"


def test_scenes_that_the_run_is_scored_on_are_left_out(pretraining, monkeypatch):
    source, drawn = pretraining.source, set()
    first, second, *others = sorted(source.scenes)
    monkeypatch.setattr(source, "load", lambda name, *a, load=source.load, **k: drawn.add(name) or load(name, *a, **k))
    data = Mock(source=source, split=Mock(val=[second], test=others))
    trainer = Mock(estimated_stepping_batches=3, datamodule=data, progress_bar_callback=None)
    trainer.strategy.broadcast = lambda state: state
    pretraining.on_fit_start(trainer, WaterPhysics(width=4, size=16))
    assert drawn == {first}
