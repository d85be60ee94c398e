import pytest
import torch

from uie_lightning import networks
from uie_lightning.networks.baselines.critics import MultiScaleCritic, PatchCritic
from uie_lightning.networks.baselines.ushape import SideOutputs
from uie_lightning.networks.baselines.water_physics import LOWEST_TRANSMISSION, WaterPhysics
from uie_lightning.networks.baselines.waternet import derive_inputs
from uie_lightning.networks.cost import count_parameters

TINY = {
    "WaterNet": {"width": 4},
    "UWCNN": {"width": 4},
    "LiteEnhanceNet": {"width": 4},
    "FUnIEGAN": {"width": 4},
    "UGAN": {"width": 4, "depth": 5},
    "UShapeTransformer": {"width": 4, "image_size": 64, "depth": 1},
    "PUGAN": {"width": 4, "physics_width": 4, "physics_size": 16},
    "UDCP": {},
    "Fusion": {},
    "RGHS": {},
}


@pytest.mark.parametrize(
    ("name", "released"),
    [
        ("WaterNet", 1_090_668),
        ("UWCNN", 39_972),
        ("LiteEnhanceNet", 13_688),
        ("FUnIEGAN", 7_019_587),
        ("UGAN", 54_404_099),
    ],
)
def test_parameters_match_the_released_programs(name, released):
    with torch.device("meta"):
        assert count_parameters(getattr(networks, name)()) == released


def test_ushape_has_every_parameter_that_its_release_uses():
    with torch.device("meta"):
        assert count_parameters(networks.UShapeTransformer()) + count_parameters(SideOutputs()) == 31_589_775 - 197_219


def test_pugan_has_every_parameter_that_its_release_uses():
    with torch.device("meta"):
        network = networks.PUGAN()
    assert count_parameters(network) - count_parameters(network.physics) == 95_655_809
    assert count_parameters(network.physics.attenuation) == 12_695_139
    assert count_parameters(network.physics.depth) == 10_188


def test_critics_match_the_released_programs():
    with torch.device("meta"):
        assert count_parameters(PatchCritic(width=32, condition_channels=3, batch_norm=True)) == 696_672
        assert count_parameters(PatchCritic()) == 2_764_736
        assert count_parameters(MultiScaleCritic()) == 12_830_785


@pytest.mark.parametrize("name", TINY)
def test_in_evaluation_no_output_depends_on_the_rest_of_its_batch(name):
    torch.manual_seed(0)
    network = getattr(networks, name)(**TINY[name]).eval()
    images, others = torch.rand(3, 3, 37, 53), torch.rand(3, 3, 37, 53) * 0.3
    others[1] = images[1]
    with torch.no_grad():
        together, among_others = network(images), network(others)
    assert torch.equal(together[1], among_others[1])
    assert not torch.equal(together[0], among_others[0])


def test_waternet_derives_a_balanced_an_equalised_and_a_brightened_copy():
    torch.manual_seed(0)
    images = 0.1 * torch.rand(1, 1, 128, 128) + torch.tensor([0.1, 0.4, 0.5]).view(1, 3, 1, 1)
    balanced, equalised, brightened = derive_inputs(images)
    torch.testing.assert_close(balanced.mean((2, 3)), torch.full((1, 3), 0.5), atol=0.02, rtol=0)
    assert equalised[:, 1].std() > 2 * images[:, 1].std()
    torch.testing.assert_close(brightened, images**0.7)


def test_pugan_transmission_follows_the_attenuation_and_stays_bounded():
    physics = WaterPhysics(width=4, size=16).eval()
    images = torch.rand(1, 3, 16, 16)
    physics(images).transmission.sum().backward()
    assert all(network[-1].bias.grad != 0 for network in physics.attenuation)
    torch.nn.init.constant_(physics.transmission[0].bias, -1e4)
    assert physics(images).transmission.min().item() == pytest.approx(LOWEST_TRANSMISSION)


@pytest.mark.parametrize("skip", [False, True])
def test_ushapes_finest_side_output_is_its_output_which_starts_as_the_input_only_with_the_skip(skip):
    network = networks.UShapeTransformer(**TINY["UShapeTransformer"], skip=skip).eval()
    images = torch.rand(1, 3, 64, 64)
    outputs = SideOutputs(width=4)(network, images)
    assert [output.shape[1:] for output in outputs] == [(3, side, side) for side in (64, 32, 16, 8)]
    assert torch.equal(outputs[0], network(images))
    assert torch.equal(outputs[0], images) == skip
