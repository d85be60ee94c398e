from dataclasses import replace
from pathlib import Path

import pytest
import torch

from uie_lightning.errors import UserError
from uie_lightning.networks import PCAFANet
from uie_lightning.weights.record import RECORD_KEY
from uie_lightning.weights.store import StoredModel, load_model, save_weights

ARGUMENTS = {"width": 4, "blocks": 1}


@pytest.fixture
def model():
    return StoredModel(network=PCAFANet(**ARGUMENTS).eval(), class_name="PCAFANet", arguments=ARGUMENTS, method="m")


def test_weights_round_trip(model, tmp_path):
    save_weights(replace(model, trained_on=["ab" * 32], image_size=64), tmp_path / "m.safetensors")
    loaded, images = load_model(tmp_path / "m.safetensors"), torch.rand(1, 3, 24, 24)
    assert (loaded.trained_on, loaded.image_size) == (["ab" * 32], 64)
    assert torch.equal(loaded.network(images), model.network(images))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"class_name": "os.system"}, "not one of uie_lightning's networks"),
        ({"arguments": {"width": 8_000}}, "larger network"),
        ({"arguments": {"width": 4, "blocks": 10**9}}, "blocks of 1,000,000,000 is above the limit"),
        ({"class_name": "DualAttentionNet", "arguments": {"width": 1, "heads": 1, "window": 150}}, "larger network"),
        ({"image_size": 100_000}, "above the limit"),
        ({"image_size": "large", "trained_on": [3]}, r"damaged \(image_size, trained_on\)"),
        ({"split": {"test": 1}}, r"damaged \(split\)"),
        ({"arguments": {"width": 6, "blocks": 1}}, "do not fit"),
        ({"arguments": {"colour": 1}}, "do not fit"),
    ],
)
def test_a_record_that_does_not_match_is_refused(model, tmp_path, change, message):
    save_weights(replace(model, **change), tmp_path / "m.safetensors")
    with pytest.raises(UserError, match=message):
        load_model(tmp_path / "m.safetensors")


def test_a_users_class_loads_only_when_named(model, tmp_path):
    save_weights(replace(model, class_name="mine.Net"), tmp_path / "m.safetensors")
    assert isinstance(
        load_model(tmp_path / "m.safetensors", network="uie_lightning.networks.PCAFANet").network, PCAFANet
    )


def test_code_in_a_checkpoint_does_not_run(tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    torch.save({"state_dict": {}, RECORD_KEY: Touch()}, tmp_path / "m.ckpt")
    with pytest.raises(UserError, match="refused"):
        load_model(tmp_path / "m.ckpt")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"state_dict": {}, RECORD_KEY: {"format_version": 99}}, "newer"),
        ({"state_dict": {}}, "not a uie_lightning"),
        ([1], "not a uie_lightning"),
    ],
)
def test_foreign_and_newer_checkpoints(tmp_path, content, message):
    torch.save(content, tmp_path / "m.ckpt")
    with pytest.raises(UserError, match=message):
        load_model(tmp_path / "m.ckpt")


@pytest.mark.parametrize("name", ["m.ckpt", "m.safetensors"])
@pytest.mark.parametrize("content", [b"", b"PK\x03\x04 cut short", b"hello"])
def test_damaged_files(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=f"{name}.*damaged"):
        load_model(tmp_path / name)


def test_a_compact_file_is_smaller_and_keeps_every_fingerprint(model, tmp_path):
    model = replace(model, trained_on=[f"{number:064x}" for number in range(100)])
    save_weights(model, tmp_path / "full.safetensors")
    save_weights(model, tmp_path / "compact.safetensors", compact=True)
    loaded = load_model(tmp_path / "compact.safetensors")
    assert loaded.trained_on == model.trained_on
    torch.testing.assert_close(loaded.network.state_dict(), model.network.state_dict(), rtol=1e-3, atol=1e-6)
    assert (tmp_path / "compact.safetensors").stat().st_size < 0.75 * (tmp_path / "full.safetensors").stat().st_size
