import argparse
import pickle
import sys

import pytest
import torch
from safetensors.torch import save_file
from torch import nn

from uie_lightning.errors import UserError
from uie_lightning.networks import UWCNN, FUnIEGAN, WaterNet
from uie_lightning.weights.store import StoredModel, load_model, save_weights

MINE = f"{__name__}.Mine"


class Mine(nn.Sequential):
    def __init__(self, *, width=4):
        super().__init__(nn.Conv2d(3, width, 1, bias=False), nn.BatchNorm2d(width), nn.Conv2d(width, 3, 1))
        self.register_buffer("unsaved", torch.ones(1), persistent=False)


SAVERS = {
    "plain.pth": lambda network, path: torch.save(network.state_dict(), path),
    "parallel.pt": lambda network, path: torch.save(nn.DataParallel(network).state_dict(), path),
    "whole.ckpt": torch.save,
    "plain.safetensors": lambda network, path: save_file(network.state_dict(), path),
    "training.tar": lambda network, path: torch.save(
        {
            "epoch": 3,
            "options": argparse.Namespace(rate=1),
            "net": network.state_dict(),
            "optimizer": torch.optim.SGD(network.parameters()).state_dict(),
        },
        path,
    ),
}


@pytest.mark.parametrize("name", SAVERS)
def test_a_users_class_takes_weights_however_they_were_saved(tmp_path, name):
    network = Mine(width=5)
    SAVERS[name](network, tmp_path / name)
    model = load_model(tmp_path / name, network=MINE, arguments={"width": 5})
    torch.testing.assert_close(model.network.state_dict(), network.cpu().state_dict())
    assert (model.class_name, model.arguments, model.trained_on) == (MINE, {"width": 5}, [])
    assert not model.network.training
    with pytest.raises(UserError, match=f"{name}.*--network"):
        load_model(tmp_path / name)


@pytest.mark.parametrize("whole", [False, True])
def test_the_old_format_opens_if_pytorch_can_do_so_safely_or_else_once_saved_again(tmp_path, whole):
    network, path = Mine(), tmp_path / "old.pth"
    torch.save(network if whole else network.state_dict(), path, _use_new_zipfile_serialization=False)
    try:
        torch.load(path, weights_only=True)
    except pickle.UnpicklingError:
        with pytest.raises(UserError, match=r"old\.pth: .*before 1\.6.*save it again"):
            load_model(path, network=MINE)
        torch.save(torch.load(path, map_location="cpu", weights_only=False), path)
    torch.testing.assert_close(load_model(path, network=MINE).network.state_dict(), network.state_dict())


def test_a_whole_network_opens_without_its_class(tmp_path, monkeypatch):
    theirs = type("Theirs", (Mine,), {"__module__": __name__})
    with monkeypatch.context() as patch:
        patch.setattr(sys.modules[__name__], "Theirs", theirs, raising=False)
        torch.save(saved := theirs(), tmp_path / "m.ckpt")
    assert torch.equal(load_model(tmp_path / "m.ckpt", network=MINE).network[0].weight, saved[0].weight)


def test_naming_the_class_lets_no_code_in_the_file_run(tmp_path):
    class Touch:
        def __reduce__(self):
            return type(tmp_path).touch, (tmp_path / "ran",)

    torch.save({"net": Mine().state_dict(), "more": Touch()}, tmp_path / "m.pth")
    with pytest.raises(UserError, match="refused"):
        load_model(tmp_path / "m.pth", network=MINE)
    assert not (tmp_path / "ran").exists()


def test_a_mismatch_names_the_tensors(tmp_path):
    state = Mine().state_dict() | {"0.weight": torch.zeros(7, 3, 1, 1), "gain": torch.zeros(1)}
    del state["2.bias"]
    torch.save(state, tmp_path / "m.pth")
    with pytest.raises(UserError) as caught:
        load_model(tmp_path / "m.pth", network=MINE)
    assert str(caught.value).endswith(
        "Mine (wrong shape: 0.weight [7, 3, 1, 1] for [4, 3, 1, 1]; missing: 2.bias; unexpected: gain)"
    )


@pytest.mark.parametrize(
    ("content", "network", "message"),
    [
        ({"params": {"a": torch.ones(1)}, "ema": {"a": torch.ones(1)}}, MINE, r"several state dicts \(params, ema\)"),
        ([1, 2], MINE, "no state dict"),
        ({"a": torch.ones(1)}, "liteenhance", "one of .*LiteEnhanceNet"),
        ({"model_h/conv2d_dehaze1/w": torch.ones(1)}, "UWCNN", r"wrong shape: groups.0.0.0.weight \[1\]"),
    ],
)
def test_what_cannot_be_loaded_says_why(tmp_path, content, network, message):
    torch.save(content, tmp_path / "m.pth")
    with pytest.raises(UserError, match=message):
        load_model(tmp_path / "m.pth", network=network)


def test_our_own_file_keeps_its_arguments_and_its_class(tmp_path):
    path = tmp_path / "m.safetensors"
    save_weights(StoredModel(network=UWCNN(width=2), class_name="UWCNN", arguments={"width": 2}, method="m"), path)
    assert load_model(path, network="uie_lightning.networks.UWCNN", arguments={"width": 16}).arguments == {"width": 2}
    with pytest.raises(UserError, match="holds a UWCNN, not a WaterNet"):
        load_model(path, network="WaterNet")


@pytest.mark.parametrize("kind", [UWCNN, FUnIEGAN, WaterNet])
def test_our_names_are_not_taken_for_the_authors(tmp_path, kind):
    torch.save(state := kind(width=2).state_dict(), tmp_path / "m.pth")
    model = load_model(tmp_path / "m.pth", network=kind.__name__, arguments={"width": 2})
    torch.testing.assert_close(model.network.state_dict(), state)
    assert model.arguments == {"width": 2}


def test_uwcnn_under_its_authors_names_and_channel_order(tmp_path, uie, write_pictures):
    torch.manual_seed(0)
    state, image = {}, torch.rand(1, 3, 8, 8)

    def convolve(features, outputs):
        name = f"model_h/conv2d_dehaze{len(state) // 2 + 1}"
        state[f"{name}/w"] = kernel = torch.randn(3, 3, features.shape[1], outputs) / 20
        state[f"{name}/biases"] = bias = torch.randn(outputs) / 20
        return nn.functional.conv2d(features, kernel.permute(3, 2, 0, 1), bias, padding=1)

    features = signed = image * 2 - 1
    for group in range(3):
        maps = [features]
        for _ in range(3):
            maps.append(convolve(maps[-1], 16).relu())
        features = torch.cat(maps if group else [*maps[1:], signed], dim=1)
    wanted = (signed + convolve(features, 3) + 1) / 2
    torch.save(state | {"model_c/conv2d_1/w": torch.ones(1)}, tmp_path / "m.pth")
    torch.testing.assert_close(load_model(tmp_path / "m.pth", network="UWCNN").network(image), wanted)

    photos = write_pictures(tmp_path / "in", ["a.png"])
    uie("enhance", photos, "-o", tmp_path / "out", "--model", tmp_path / "m.pth", "--network", "UWCNN")
    assert (tmp_path / "out/a.png").exists()
