import json
import subprocess
import sys

import pandas as pd
import pytest
import torch
from torch import nn

from uie_lightning.errors import UserError
from uie_lightning.losses.weighted import WeightedLoss
from uie_lightning.networks.contract import ImageNetwork
from uie_lightning.training.averaging import follow, frozen_copy
from uie_lightning.training.supervised import SupervisedModule
from uie_lightning.weights.store import load_model


class TwoScales(ImageNetwork):
    def __init__(self):
        super().__init__(multiple=8)
        self.mix = nn.Conv2d(3, 3, 1)

    def enhance(self, images):
        return {"output": self.mix(images), "scales": [images[..., ::2, ::2]], "cast": images.mean((2, 3))}


class Asking(nn.Module):
    def forward(self, output, target, *, input, scales, optional=7):
        self.given = input, scales, optional
        return output.mean()


def test_a_term_gets_the_input_and_the_outputs_that_it_names():
    term, images = Asking(), torch.rand(2, 3, 10, 13)
    SupervisedModule(network=TwoScales(), loss=WeightedLoss({"own": term}, {"own": 1})).objective(images, images, 0)
    assert term.given[0] is images and term.given[2] == 7
    assert torch.equal(term.given[1][0], images[..., ::2, ::2])
    assert TwoScales()(images).shape == images.shape
    with pytest.raises(UserError, match=r"loss\.own asks for scales: this run has only network, input"):
        SupervisedModule(network=nn.Identity(), loss=WeightedLoss({"own": term}, {"own": 1})).objective(
            images, images, 0
        )


def test_the_average_keeps_its_share():
    network = nn.BatchNorm2d(1)
    average = frozen_copy(network)
    network.weight.data += 1
    network.running_mean += 5
    follow(average, network, decay=0.9, step=1000)
    assert (average.weight.item(), average.running_mean.item()) == (pytest.approx(1.1), 5)


def test_a_mean_teacher_validates_saves_and_tests_the_average(hydra_command, write_pictures, tiny, tmp_path):
    with pytest.raises(SystemExit, match=r"asks for unlabelled: set data\.unlabelled"):
        hydra_command("train", tmp_path / "run", *tiny, "addon=mean_teacher")
    folder = write_pictures(tmp_path / "dive", ["a.png", "b.png"])
    results = hydra_command("train", tmp_path / "run", *tiny, "addon=mean_teacher", f"data.unlabelled={folder}")
    best = tmp_path / "run/checkpoints/best.ckpt"
    state = torch.load(best)["state_dict"]
    assert not torch.equal(state["network.pusl.weight"], state["average.pusl.weight"])
    assert pd.read_csv(tmp_path / "run/logs/metrics.csv")["train/consistency"].max() > 0
    assert torch.equal(load_model(best).network.pusl.weight, state["network.pusl.weight"])

    names = tmp_path / "val.txt"
    names.write_text("\n".join(json.loads((tmp_path / "run/split.json").read_text())["val"]))
    again = hydra_command(
        "evaluate", tmp_path / "val", f"checkpoint={best}", "data=demo", tiny[0], f"data.test_list={names}"
    )
    assert again["scores"]["psnr"]["mean"] == pytest.approx(results["validation_psnr"], abs=1e-3)
    seen = hydra_command("evaluate", tmp_path / "seen", f"checkpoint={best}", "data=folder", f"data.root={folder}")
    assert seen["duplicates_in_training"] == 2


OWN = """
import lightning, torch
from uie_lightning.training.supervised import SupervisedModule
class Net(torch.nn.Sequential):
    def __init__(self):
        super().__init__(torch.nn.Conv2d(3, 4, 3, padding=1), torch.nn.BatchNorm2d(4), torch.nn.Conv2d(4, 3, 1))
class Module(SupervisedModule):
    def objective(self, inputs, targets, step):
        total, values = super().objective(inputs, targets, step)
        return total + self(inputs).square().mean(), values
class Counter(lightning.Callback):
    steps = 0
    def on_train_batch_end(self, *_):
        self.steps += 1
    def state_dict(self):
        return {"steps": self.steps}
    def load_state_dict(self, state):
        self.steps = state["steps"]
"""


def test_two_processes_resume_a_users_parts_as_one_does(hydra_command, write_pictures, tiny, tmp_path, monkeypatch):
    (tmp_path / "own_ideas.py").write_text(OWN)
    (tmp_path / "conf/model").mkdir(parents=True)
    (tmp_path / "conf/model/mine.yaml").write_text("_target_: own_ideas.Net")
    monkeypatch.syspath_prepend(tmp_path)
    names = [f"{number}.png" for number in range(10)]
    inputs, references = write_pictures(tmp_path / "in", names, tint=(0.3, 1, 1)), write_pictures(tmp_path / "r", names)
    overrides = (
        *(f"--config-dir={tmp_path}/conf", "model=mine", "recipe=short", *tiny[1:], "recipe.ema=0.9"),
        *("data=paired", f"data.inputs={inputs}", f"data.references={references}", "data.flip=false"),
        *("recipe.module._target_=own_ideas.Module", "+recipe.callbacks.counter._target_=own_ideas.Counter"),
        # Plain descent shows any difference in the gradients, where Adam would hide their scale.
        *("optim.optimizer._target_=torch.optim.SGD", "~optim.optimizer.betas", "optim.lr=0.1"),
    )
    for folder in ("one", "two"):
        hydra_command("train", tmp_path / folder, *overrides)
    hydra_command("train", tmp_path / "one", *overrides, "extend=3")
    ddp = "trainer=ddp", "trainer.devices=2", "hydra.run.dir=two", "extend=3"
    subprocess.run([sys.executable, "-m", "uie_lightning.train", *overrides, *ddp], cwd=tmp_path, check=True)
    one, two = (torch.load(tmp_path / f"{folder}/checkpoints/last.ckpt") for folder in ("one", "two"))
    torch.testing.assert_close(two["state_dict"], one["state_dict"], atol=1e-4, rtol=1e-3)
    assert two["callbacks"]["Counter"] == {"steps": 6}
