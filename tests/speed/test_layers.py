import copy

import pytest
import torch
from torch import nn

from uie_lightning.networks import DualAttentionNet, PCAFANet, UShapeTransformer
from uie_lightning.networks.dual_attention.fusion_attention import SwinPair
from uie_lightning.speed import hardware, winograd
from uie_lightning.speed.inference import infer
from uie_lightning.speed.layers import fast_layers


def output_and_gradients(network, features):
    features = features.clone().requires_grad_()
    output = network(features)
    direction = torch.randn(output.shape, generator=torch.Generator().manual_seed(1))
    return output, *torch.autograd.grad(output, [features, *network.parameters()], direction.to(output))


def assert_fast_equals_plain(network, features, tolerance=2e-5):
    with fast_layers(network):
        found = output_and_gradients(network, features)
    wanted = output_and_gradients(copy.deepcopy(network).double(), features.double())
    assert max(((a - b).norm() / b.norm()).item() for a, b in zip(found, wanted, strict=True)) < tolerance


@pytest.fixture
def winograd_calls(monkeypatch):
    calls, convolve = [], winograd.convolve
    monkeypatch.setattr(winograd, "convolve", lambda *arguments: calls.append(1) or convolve(*arguments))
    return calls


@pytest.mark.parametrize("shape", [(1, 32, 32), (3, 19, 30), (2, 70, 131), (1, 3, 1100), (300, 3, 3)])
@pytest.mark.parametrize(("padding", "mode"), [(1, "zeros"), (1, "reflect"), (0, "zeros"), ("same", "replicate")])
def test_winograd_gives_the_convolution_and_its_gradients(winograd_calls, shape, padding, mode):
    torch.manual_seed(0)
    layer = nn.Conv2d(64, 72, 3, padding=padding, padding_mode=mode)
    assert_fast_equals_plain(layer, torch.randn(shape[0], 64, *shape[1:]))
    assert winograd_calls


class FunctionalNorm(nn.Module):
    def forward(self, features):
        return nn.functional.instance_norm(features)


@pytest.mark.parametrize(
    ("norm", "own"),
    [
        (FunctionalNorm(), False),
        (nn.InstanceNorm2d(64), True),
        (nn.GroupNorm(64, 64), True),
        (nn.BatchNorm2d(64), True),
    ],
)
def test_one_image_gets_the_right_gradient_through_a_norm(norm, own):
    torch.manual_seed(0)
    kind = type("Own", (nn.Sequential,), {"__module__": "uie_lightning.networks"}) if own else nn.Sequential
    network = kind(nn.Conv2d(64, 64, 3, bias=False), norm, nn.Conv2d(64, 64, 3))
    assert_fast_equals_plain(network, torch.randn(1, 64, 36, 36))


def test_a_frozen_layer_passes_the_gradient_on(winograd_calls):
    layer, features = nn.Conv2d(64, 64, 3).requires_grad_(False), torch.randn(1, 64, 40, 40, requires_grad=True)
    with fast_layers(layer):
        found = torch.autograd.grad(layer(features).square().sum(), features)
    torch.testing.assert_close(found, torch.autograd.grad(layer(features).square().sum(), features), atol=1e-4, rtol=0)
    assert winograd_calls


@pytest.mark.parametrize("options", [{"stride": 2}, {"dilation": 2}, {"groups": 2}])
def test_other_convolutions_are_left_alone(winograd_calls, options):
    assert_fast_equals_plain(nn.Conv2d(64, 64, 3, **options), torch.randn(1, 64, 40, 40))
    assert not winograd_calls


@pytest.mark.parametrize("kernel", [7, (3, 5)])
def test_a_picture_head_goes_by_columns(kernel):
    assert_fast_equals_plain(nn.Conv2d(32, 3, kernel, padding=3, padding_mode="reflect"), torch.randn(2, 32, 11, 14))


@pytest.mark.parametrize(("batch", "height", "width"), [(1, 8, 8), (3, 24, 40)])
def test_window_attention_equals_timms(batch, height, width):
    torch.manual_seed(0)
    blocks = SwinPair(16, heads=8, window=8, mlp_ratio=1, drop_path=0)
    for block in blocks:
        nn.init.normal_(block.attn.relative_position_bias_table)
    assert_fast_equals_plain(blocks, torch.randn(batch, 16, height, width))


def test_a_users_network_keeps_its_layout_and_its_classes(winograd_calls):
    network = nn.Sequential(nn.Conv2d(64, 64, 3))
    with pytest.raises(ZeroDivisionError), fast_layers(network):
        assert network(torch.randn(2, 64, 34, 34)).view(2, -1).shape[1] == 64 * 32 * 32
        raise ZeroDivisionError
    assert winograd_calls and type(network[0]) is nn.Conv2d


NETWORKS = {
    "pcafa": lambda: PCAFANet(width=16, blocks=2),
    "dual_attention": lambda: DualAttentionNet(width=64, stages=1, depth=1),
    "ushape": lambda: UShapeTransformer(image_size=128, depth=1),
}


@pytest.mark.parametrize("name", NETWORKS)
def test_whole_networks_give_the_same_picture(winograd_calls, name):
    torch.manual_seed(0)
    network, images = NETWORKS[name]().eval(), torch.rand(1, 3, 128, 128)
    with torch.no_grad():
        torch.testing.assert_close(infer(network, images, full_precision=True), network(images), atol=5e-4, rtol=0)
    assert winograd_calls


@pytest.mark.parametrize(("feature", "uses_winograd"), [("avx512_bf16", True), ("amx_bf16", False)])
def test_bfloat16_is_used_where_the_processor_has_it(monkeypatch, winograd_calls, feature, uses_winograd):
    torch.manual_seed(0)
    network, images = nn.Sequential(nn.Conv2d(3, 256, 1), nn.Conv2d(256, 512, 3)), torch.rand(1, 3, 32, 32)
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    exact = infer(network, images)
    winograd_calls.clear()
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {feature: True})
    assert 1e-4 < (infer(network, images) - exact).abs().max() < 0.05
    assert bool(winograd_calls) == uses_winograd
    assert not hardware.gains_from_bfloat16(network[0], torch.device("cpu"))


@pytest.mark.parametrize("groups", [2, 8])
def test_group_norm_of_a_channels_last_batch(groups):
    features = torch.randn(3, 8, 9, 7).contiguous(memory_format=torch.channels_last)
    assert_fast_equals_plain(nn.GroupNorm(groups, 8), features)
