import pytest
import torch

from uie_lightning.networks import DualAttentionNet
from uie_lightning.networks.dual_attention.fusion_attention import AFFB, FusionAttentionBlock, SwinPair

SMALL = {"width": 8, "stages": 1, "depth": 1, "heads": 2, "window": 4}


def swin_pair():
    return SwinPair(8, heads=2, window=4, mlp_ratio=2, drop_path=0)


def test_affb_is_a_convex_blend():
    blend = AFFB(8)(torch.full((1, 8, 2, 2), 1.0), torch.full((1, 8, 2, 2), 3.0))
    assert ((blend > 1) & (blend < 3)).all()
    same = torch.rand(2, 8, 3, 3)
    torch.testing.assert_close(AFFB(8)(same, same), same)


def test_without_affb_the_branches_are_summed():
    block = FusionAttentionBlock(8, swin_pair(), cab=False, lab=True, affb=False)
    features = torch.rand(1, 8, 8, 8)
    torch.testing.assert_close(block(features), block.swin(features) + block.lab(features))


def test_the_shift_crosses_windows_but_not_the_border():
    features = torch.rand(1, 8, 16, 16, requires_grad=True)
    swin_pair()(features)[0, 0, 3, 0].backward()
    reached = features.grad[0].abs().sum(0) > 1e-12
    assert reached[:8, :4].all() and reached.sum() == 32


@pytest.mark.parametrize(("part", "gone"), [("cab", {"cab"}), ("affb", {"affb"}), ("lab", {"lab", "affb"})])
def test_a_disabled_part_is_not_built(part, gone):
    network = DualAttentionNet(**SMALL, **{part: False})
    names = {word for name, _ in network.named_parameters() for word in name.split(".")}
    assert {"cab", "lab", "affb"} - names == gone
    assert network(torch.rand(1, 3, 1, 1)).shape == (1, 3, 1, 1)


def test_the_skip_starts_as_the_identity():
    images = torch.rand(2, 3, 30, 41)
    torch.testing.assert_close(DualAttentionNet(skip=True, **SMALL)(images), images)
