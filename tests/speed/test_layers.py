import copy

import pytest
import torch
from torch import nn

from uie_lightning.networks import DualAttentionNet, PCAFANet, UShapeTransformer
from uie_lightning.networks.dual_attention.fusion_attention import SwinPair
from uie_lightning.networks.pcafa.fssam import FSSAM
from uie_lightning.speed import hardware, layers, normalisation, winograd
from uie_lightning.speed.attention import FastWindowAttention
from uie_lightning.speed.choices import exercising_shortcuts
from uie_lightning.speed.inference import infer
from uie_lightning.speed.layers import fast_layers
from uie_lightning.speed.strips import FastFSSAM


@pytest.fixture(autouse=True)
def every_shortcut():
    with exercising_shortcuts():
        yield


@pytest.fixture(params=[True, False], ids=["any layout", "same layout"])
def either_layout(request, monkeypatch):
    if request.param:
        monkeypatch.setattr(layers, "_FASTER", layers._FASTER_IN_ANY_LAYOUT)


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
@pytest.mark.parametrize(
    ("padding", "mode"),
    [(1, "zeros"), (1, "reflect"), (0, "zeros"), ("same", "replicate"), ((2, 1), "circular"), ((7, 0), "zeros")],
)
def test_winograd_gives_the_convolution_and_its_gradients(winograd_calls, shape, padding, mode):
    torch.manual_seed(0)
    layer = nn.Conv2d(16, 24, 3, padding=padding, padding_mode=mode)
    assert_fast_equals_plain(layer, torch.randn(shape[0], 16, *shape[1:]))
    assert winograd_calls


class FunctionalNorm(nn.Module):
    def forward(self, features):
        return nn.functional.instance_norm(features)


@pytest.mark.parametrize("norm", [nn.InstanceNorm2d(16), nn.GroupNorm(16, 16), nn.BatchNorm2d(16)])
def test_one_image_gets_the_right_gradient_through_a_norm(either_layout, norm):
    torch.manual_seed(0)
    network = nn.Sequential(nn.Conv2d(16, 16, 3, bias=False), norm, nn.SiLU(inplace=True), nn.Conv2d(16, 16, 3))
    assert_fast_equals_plain(network, torch.randn(1, 16, 20, 20))


class NewNetwork(nn.Sequential):
    __module__ = "uie_lightning.networks.new"

    def forward(self, features):
        halves = [self[2](half) for half in self[1](self[0](features)).chunk(2, dim=1)]
        return torch.cat([half.view(len(half), -1) for half in halves])


@pytest.mark.parametrize("batch", [1, 2])
def test_a_new_network_in_the_package_keeps_its_layout(winograd_calls, batch):
    torch.manual_seed(0)
    network = NewNetwork(nn.Conv2d(16, 32, 3, bias=False), FunctionalNorm(), nn.Conv2d(16, 16, 3))
    assert_fast_equals_plain(network, torch.randn(batch, 16, 20, 20))
    assert len(winograd_calls) == 3


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
@pytest.mark.parametrize("padding", [(3, 3), (0, 4), (1, 0)])
def test_reflection_needs_no_kernel_of_pytorchs(either_layout, monkeypatch, layout, padding):
    layer = nn.Conv2d(4, 4, 3, padding=padding, padding_mode="reflect")
    features = torch.randn(2, 4, 4, 5).contiguous(memory_format=layout)
    assert_fast_equals_plain(layer, features)
    monkeypatch.delattr(nn.functional, "pad")
    with fast_layers(layer):
        assert layer(features).is_contiguous(memory_format=layout)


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


@pytest.mark.parametrize("as_on_cuda", [False, True])
@pytest.mark.parametrize(("batch", "height", "width"), [(1, 8, 8), (3, 24, 40)])
def test_window_attention_equals_timms(monkeypatch, as_on_cuda, batch, height, width):
    if as_on_cuda:
        monkeypatch.setattr(FastWindowAttention, "forward", FastWindowAttention.fused)
    torch.manual_seed(0)
    blocks = SwinPair(16, heads=8, window=8, mlp_ratio=1, drop_path=0)
    for block in blocks:
        nn.init.normal_(block.attn.relative_position_bias_table)
    assert_fast_equals_plain(blocks, torch.randn(batch, 16, height, width))


def test_window_attention_takes_scores_of_any_size():
    torch.manual_seed(0)
    blocks = SwinPair(16, heads=2, window=4, mlp_ratio=1, drop_path=0)
    nn.init.normal_(blocks[0].attn.qkv.weight, std=3)
    assert_fast_equals_plain(blocks, torch.randn(1, 16, 8, 8), tolerance=1e-3)


@pytest.mark.parametrize(
    "make", [lambda: nn.Conv2d(16, 16, 3), lambda: FSSAM(16), lambda: NETWORKS["dual_attention"]()]
)
def test_a_gradient_may_be_taken_inside_autocast(make):
    torch.manual_seed(0)
    network = make().eval()
    features = torch.rand(1, 3 if isinstance(network, DualAttentionNet) else 16, 32, 32)
    with fast_layers(network), torch.autocast("cpu", torch.bfloat16):
        found = output_and_gradients(network, features)[1]
    wanted = output_and_gradients(network, features)[1]
    assert (found - wanted).norm() < 0.1 * wanted.norm()


def test_pcafas_blocks_add_up_in_float32_under_mixed_precision():
    network, kinds = PCAFANet(width=4, blocks=2), []
    network.blocks.register_forward_hook(lambda _, __, output: kinds.append(output.dtype))
    with fast_layers(network), torch.autocast("cpu", torch.bfloat16):
        network(torch.rand(1, 3, 24, 24))
    assert kinds == [torch.float32]


def test_a_users_network_keeps_its_layout_and_its_classes(winograd_calls):
    network = nn.Sequential(nn.Conv2d(64, 64, 3))
    with pytest.raises(ZeroDivisionError), fast_layers(network):
        assert network(torch.randn(2, 64, 34, 34)).view(2, -1).shape[1] == 64 * 32 * 32
        raise ZeroDivisionError
    assert winograd_calls and type(network[0]) is nn.Conv2d


NETWORKS = {
    "pcafa": lambda: PCAFANet(width=16, blocks=2),
    "dual_attention": lambda: DualAttentionNet(width=64, stages=1, depth=1),
    "ushape": lambda: UShapeTransformer(width=16, image_size=64, depth=1),
}


@pytest.mark.parametrize("name", NETWORKS)
def test_whole_networks_give_the_same_picture(winograd_calls, name):
    torch.manual_seed(0)
    network, images = NETWORKS[name]().eval(), torch.rand(1, 3, 64, 64)
    with torch.no_grad():
        torch.testing.assert_close(infer(network, images, full_precision=True), network(images), atol=5e-4, rtol=0)
    assert winograd_calls


@pytest.mark.parametrize("feature", ["avx512_bf16", "amx_bf16"])
def test_bfloat16_is_used_where_the_processor_has_it(monkeypatch, feature):
    torch.manual_seed(0)
    network, images = nn.Sequential(nn.Conv2d(3, 256, 1), nn.Conv2d(256, 512, 3)), torch.rand(1, 3, 32, 32)
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    exact = infer(network, images)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {feature: True})
    assert 1e-4 < (infer(network, images) - exact).abs().max() < 0.05
    assert not hardware.gains_from_bfloat16(network[0], torch.device("cpu"))


@pytest.mark.parametrize("groups", [2, 8])
def test_group_norm_of_a_channels_last_batch(either_layout, groups):
    features = torch.randn(3, 8, 9, 7).contiguous(memory_format=torch.channels_last)
    assert_fast_equals_plain(nn.GroupNorm(groups, 8), features)


@pytest.mark.parametrize(("groups", "affine"), [(1, True), (2, False), (8, True)])
def test_cudas_group_norm_keeps_the_layout(either_layout, monkeypatch, groups, affine):
    monkeypatch.setattr(normalisation, "_group_norm", normalisation.by_moments)
    norm, features = nn.GroupNorm(groups, 8, affine=affine), torch.randn(3, 9, 7, 8).permute(0, 3, 1, 2)
    assert_fast_equals_plain(norm, features + 1)
    with fast_layers(norm):
        assert norm(features).stride() == features.stride()


@pytest.mark.parametrize(("shape", "shortcut"), [((1, 16, 6, 9), False), ((3, 4, 14, 6), True)])
def test_folded_strip_attention_equals_the_papers(shape, shortcut):
    torch.manual_seed(0)
    module = FSSAM(shape[1], shortcut=shortcut)
    for weight in module.parameters():
        nn.init.normal_(weight, std=0.5)
    with layers.changed_classes({module: FastFSSAM}):
        found = output_and_gradients(module, features := torch.randn(shape))
    torch.testing.assert_close(found, output_and_gradients(module, features), rtol=1e-3, atol=1e-3)
