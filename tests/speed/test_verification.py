import copy
import random

import pytest
import torch
from torch import nn

from uie_lightning import networks
from uie_lightning.losses.perceptual import PerceptualLoss
from uie_lightning.speed import attention, convolution, layers, normalisation, padding, winograd
from uie_lightning.speed.inference import infer
from uie_lightning.speed.verification import fast_path_fault

CPU = torch.device("cpu")
SMALL = {
    "PCAFANet": {"width": 4, "blocks": 2},
    "DualAttentionNet": {"width": 16, "stages": 1, "depth": 1, "heads": 4},
    "FUnIEGAN": {"width": 8},
    "LiteEnhanceNet": {},
    "PUGAN": {"width": 8, "physics_width": 4, "physics_size": 32},
    "UGAN": {"width": 8, "depth": 4},
    "UShapeTransformer": {"width": 8, "image_size": 64, "depth": 1},
    "UWCNN": {},
    "WaterNet": {"width": 8},
}


def small(name):
    torch.manual_seed(0)
    return getattr(networks, name)(**SMALL[name])


def silent(name):
    """Its last layer and every gain start at zero, so nothing before them shows in the output."""
    network = small(name)
    with torch.no_grad():
        for key, weight in network.named_parameters():
            if weight.ndim != 2 and ("gain" in key or key.startswith(("pusl", "head")) or weight.ndim == 1):
                weight.zero_()
    return network


def test_every_network_that_may_change_layout_is_tested():
    assert {name.rpartition(".")[2] for name in layers._ANY_LAYOUT} == {*SMALL, "VGGLayers"}


@pytest.mark.parametrize("name", SMALL)
def test_sound_networks_pass(name):
    assert fast_path_fault(small(name), device=CPU) is None


@pytest.mark.parametrize("name", ["PCAFANet", "DualAttentionNet", "UShapeTransformer"])
def test_the_rounding_of_bfloat16_passes(name):
    assert fast_path_fault(silent(name), device=CPU, precision=torch.bfloat16) is None


def scaled_result(function, factor, place=None):
    def broken(*arguments):
        result = function(*arguments)
        if place is None:
            return result * factor
        return tuple(
            part * factor if index == place and part is not None else part for index, part in enumerate(result)
        )

    return staticmethod(broken) if place is not None else broken


SCORES, REFLECT = attention._scores, padding.pad
BREAKAGES = {
    "a tenth off": ("PCAFANet", winograd, "convolve", scaled_result(winograd.convolve, 1.1)),
    "not finite": ("PCAFANet", winograd, "convolve", scaled_result(winograd.convolve, torch.nan)),
    "weights' gradient": (
        "PCAFANet",
        winograd._Convolution,
        "backward",
        scaled_result(winograd._Convolution.backward, 0.9, 1),
    ),
    "input's gradient": (
        "PCAFANet",
        padding._Reflection,
        "backward",
        scaled_result(padding._Reflection.backward, 0.9, 0),
    ),
    "wrong border": ("PCAFANet", convolution, "pad", lambda maps, margins, _: REFLECT(maps, margins, "zeros")),
    "norm over the batch": (
        "PCAFANet",
        normalisation.FastGroupNorm,
        "forward",
        lambda norm, maps: nn.functional.batch_norm(maps, None, None, norm.weight, norm.bias, training=True),
    ),
    "no attention": ("DualAttentionNet", attention, "_scores", lambda query, *rest: SCORES(0 * query, *rest)),
    "no mask": (
        "DualAttentionNet",
        attention,
        "_scores",
        lambda query, key, bias, steps: SCORES(query, key, bias, [(windows, None) for windows, _ in steps]),
    ),
    "no positions": (
        "DualAttentionNet",
        attention,
        "_scores",
        lambda query, key, bias, steps: SCORES(query, key, 0 * bias, steps),
    ),
}


@pytest.mark.parametrize("precision", [None, torch.bfloat16])
@pytest.mark.parametrize("breakage", BREAKAGES)
def test_a_broken_layer_is_named_although_the_network_hides_it(monkeypatch, breakage, precision):
    name, *patch = BREAKAGES[breakage]
    monkeypatch.setattr(*patch)
    fault = fast_path_fault(silent(name), device=CPU, precision=precision)
    assert fault.startswith(f"{name}'s layer ") and "from plain float32" in fault and "\n" not in fault


class Viewing(nn.Sequential):
    def forward(self, images):
        features = super().forward(images)
        return features.view(len(features), -1)


@pytest.mark.parametrize("kind", [nn.Sequential, Viewing])
def test_sound_layers_that_do_not_suit_their_network(monkeypatch, kind):
    class Halved(nn.Module):
        def forward(self, features):
            return features if features.is_contiguous() else features.detach() / 2 + features / 2

    network = kind(nn.Conv2d(3, 16, 1), nn.Conv2d(16, 16, 3), Halved(), nn.Conv2d(16, 16, 3))
    nn.init.zeros_(network[-1].weight)
    assert fast_path_fault(network, device=CPU) is None
    monkeypatch.setattr(layers, "_FASTER", layers._FASTER_IN_ANY_LAYOUT)
    assert ("failed on a small batch (view" if kind is Viewing else "the gradient of") in fast_path_fault(
        network, device=CPU
    )


def test_a_losss_backbone_is_checked(monkeypatch):
    network, loss = nn.Conv2d(3, 3, 1), PerceptualLoss(backbone="resnet10t", pretrained=False)
    assert fast_path_fault(network, loss, device=CPU) is None
    monkeypatch.setattr(*BREAKAGES["a tenth off"][1:])
    assert fast_path_fault(network, loss, device=CPU).startswith("FeatureListNet's layer")


def test_the_check_leaves_no_trace():
    network = nn.Sequential(nn.Conv2d(3, 16, 3), nn.BatchNorm2d(16), nn.Dropout(), nn.Conv2d(16, 16, 3))
    before = copy.deepcopy(network.state_dict()), torch.get_rng_state(), random.getstate()
    assert fast_path_fault(network, device=CPU) is None
    torch.testing.assert_close((network.state_dict(), torch.get_rng_state()), before[:2], atol=0, rtol=0)
    assert random.getstate() == before[2] and network.training and type(network[0]) is nn.Conv2d
    assert all(weight.grad is None for weight in network.parameters())


def test_inference_says_once_that_it_takes_the_plain_path(monkeypatch, capsys):
    monkeypatch.setattr(*BREAKAGES["no attention"][1:])
    network, images = small("DualAttentionNet").eval(), torch.rand(1, 3, 32, 32)
    with torch.no_grad():
        assert all(torch.equal(infer(network, images), network(images)) for _ in range(2))
    assert capsys.readouterr().err.count("plain float32, as") == 1


def test_a_compiler_that_changes_the_result_is_found(monkeypatch):
    monkeypatch.setattr(torch, "compile", lambda network, **_: lambda images: network(images.flip(3)))
    assert "once compiled" in fast_path_fault(nn.Conv2d(3, 3, 3), device=CPU, compiled=True)
