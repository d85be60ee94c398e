import torch

from uie_lightning.training.muon import Muon, orthogonalise


def test_singular_values_end_near_one():
    torch.manual_seed(0)
    values = torch.linalg.svdvals(orthogonalise(torch.randn(8, 40) * torch.linspace(1, 10, 8)[:, None]))
    assert values.min() > 0.6
    assert values.max() < 1.25


def descend(make_optimizer, shape, steps):
    torch.manual_seed(0)
    weight, goal = torch.randn(shape, requires_grad=True), torch.randn(shape)
    optimizer = make_optimizer(weight)
    for _ in range(steps):
        optimizer.zero_grad()
        (weight - goal).square().sum().backward()
        optimizer.step()
    return weight.detach() - goal


def test_groups_that_opt_out_follow_adamw():
    settings = {"lr": 0.1, "betas": (0.9, 0.99), "weight_decay": 0.1}
    ours = descend(lambda weight: Muon([{"params": [weight], "orthogonalise": False}], **settings), (4, 5), 10)
    assert torch.allclose(ours, descend(lambda weight: torch.optim.AdamW([weight], **settings), (4, 5), 10), atol=1e-5)


def test_a_kernel_reaches_its_goal():
    assert descend(lambda weight: Muon([weight], lr=0.1), (4, 2, 3, 3), 200).abs().mean() < 0.05
