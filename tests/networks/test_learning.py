import pytest
import torch
from torch.nn import functional

from uie_lightning.metrics.fidelity import psnr, ssim
from uie_lightning.networks import DualAttentionNet, PCAFANet

# Narrow, but with every part of the papers' and no path that they lack; and the layer through which the picture goes.
NETWORKS = {
    "pcafa": (lambda: PCAFANet(width=16, blocks=2, agsm_width=4), "blocks"),
    "dual_attention": (lambda: DualAttentionNet(width=16, stages=1, depth=1, heads=2, window=4), "embed"),
}


def pairs(count):
    scenes = functional.interpolate(torch.rand(count, 3, 6, 6), (32, 32), mode="bilinear")
    water = torch.tensor([0.4, 0.8, 0.8]).view(3, 1, 1)
    return scenes * water + (1 - water) * torch.tensor([0.0, 0.9, 1.0]).view(3, 1, 1), scenes


def gains(network):
    optimizer = torch.optim.Adam(network.parameters(), 2e-3)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 2e-3, total_steps=40, cycle_momentum=False)
    for _ in range(40):
        inputs, targets = pairs(2)
        functional.l1_loss(network(inputs), targets).backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    inputs, targets = pairs(8)
    outputs = network.eval()(inputs)
    return [(score(outputs, targets) - score(inputs, targets)).mean().item() for score in (psnr, ssim)]


@pytest.mark.parametrize("name", NETWORKS)
def test_a_published_topology_learns_and_does_so_through_its_trunk(name):
    torch.manual_seed(0)
    build, trunk = NETWORKS[name]
    network = build()
    in_psnr, in_ssim = gains(network)
    assert in_psnr > 4 and in_ssim > 0

    network.get_submodule(trunk).register_forward_hook(lambda layer, inputs, output: 0 * output)
    first, second = network(pairs(2)[0])
    torch.testing.assert_close(first, second)
