import json
import subprocess
import sys

import pytest
import torch
from PIL import Image

from uie_lightning.runs import assemble
from uie_lightning.weights.store import load_model, save_weights

NETWORK = """
from torch import nn
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.mix = nn.Conv2d(3, 3, 1)
    def forward(self, x):
        return x + 0.1 * self.mix(x)
"""
NAMES = [f"{number}.png" for number in range(10)]


def psnr(results):
    return results["scores"]["psnr"]["mean"]


@pytest.fixture
def train(tmp_path, monkeypatch, hydra_command, write_pictures, tiny):
    """Trains a user's network as a new process would, from its source as it now is."""
    write_pictures(tmp_path / "in", NAMES, tint=(0.3, 0.9, 1))
    write_pictures(tmp_path / "ref", NAMES)
    (tmp_path / "conf/model").mkdir(parents=True)
    (tmp_path / "conf/model/mine.yaml").write_text("_target_: edited.Net")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    data = "data=paired", f"data.inputs={tmp_path}/in", f"data.references={tmp_path}/ref", *tiny[1:]
    own = f"--config-dir={tmp_path}/conf", "model=mine", "recipe=short", "scores.names=[psnr]"

    def run(*overrides, source=NETWORK):
        (tmp_path / "edited.py").write_text(source)
        sys.modules.pop("edited", None)
        return hydra_command("train", tmp_path / "run", *own, *data, *overrides)

    return run


def test_an_edited_network_trains_again_and_the_old_run_comes_back_with_its_code(train, tmp_path, capsys, monkeypatch):
    first = train()
    edited = train(source=NETWORK.replace("return x +", "return 0 * x +"))
    assert psnr(edited) < psnr(first) - 3
    assert "Changed since this run: the code of edited. The old one is kept in" in capsys.readouterr().out
    assert json.loads((tmp_path / "run/.earlier/1/results.json").read_text()) == first
    monkeypatch.delattr(assemble, "new_model")
    assert train(source=f"'''Now with a docstring.'''\n{NETWORK}  # and a comment") == first


def test_a_checkpoint_under_edited_code_says_so_and_is_another_model(train, hydra_command, tmp_path, capsys):
    first = train()
    (tmp_path / "edited.py").write_text(NETWORK.replace("0.1", "0.3"))
    del sys.modules["edited"]
    given = f"checkpoint={tmp_path}/run/checkpoints/best.ckpt", "network=edited.Net", "data=demo", "data.scenes=8"
    assert hydra_command("evaluate", tmp_path / "again", *given)["weights"] != first["weights"]
    assert "Changed since this checkpoint was trained: the code of edited" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["model.blocks=4"], r"no setting model\.blocks; (?!.*blocks)"),
        (["+recipe.callback.m._target_=edited.Net"], r"did you mean recipe\.callbacks\.m\._target_"),
        (["+scores.extras.m._target_=edited.Net"], r"did you mean scores\.extra\.m\._target_"),
        (["+loss.m._target_=torch.nn.L1Loss"], r"loss\.m needs a weight"),
        (["+loss.m._target_=torch.nn.L1Loss", "+loss.m.weight=1", "+loss.m.reduction=none"], "one number"),
    ],
)
def test_mistakes_with_a_users_parts_are_named(train, overrides, message):
    with pytest.raises(SystemExit, match=message):
        train(*overrides)


def test_an_unfinished_run_does_not_resume_under_other_code(train, tmp_path, capsys):
    train()
    (tmp_path / "run/results.json").unlink()
    assert train(source=NETWORK.replace("3, 3, 1", "3, 3, 3, padding=1"))["parameters"] == 84
    assert "Resuming" not in capsys.readouterr().out


def test_one_darker_reference_is_another_run(train, tmp_path, capsys):
    first = train()
    reference = tmp_path / "ref" / json.loads((tmp_path / "run/split.json").read_text())["test"][0]
    Image.open(reference).point(lambda level: 0.7 * level).save(reference)
    assert psnr(train()) != psnr(first)
    assert "the images of paired" in capsys.readouterr().out


def test_a_changed_extra_test_set_is_tested_again_without_training(train, write_pictures, tmp_path):
    extra = "+data@also_test.more=folder", f"also_test.more.root={write_pictures(tmp_path / 'more', ['a.png'])}"
    first, trained = train(*extra, "scores.names=[psnr,uiqm]"), (tmp_path / "run/checkpoints/best.ckpt").stat().st_mtime
    write_pictures(tmp_path / "more", ["b.png"])
    assert psnr(train(*extra, "scores.names=[psnr,uiqm]")) == psnr(first)
    assert json.loads((tmp_path / "run/also/more/results.json").read_text())["image_count"] == 2
    assert (tmp_path / "run/checkpoints/best.ckpt").stat().st_mtime == trained


def test_replaced_first_weights_are_another_run(train, tmp_path):
    train()
    model, start = load_model(tmp_path / "run/checkpoints/best.ckpt", network="edited.Net"), tmp_path / "a.safetensors"
    (tmp_path / "run").rename(tmp_path / "parent")
    save_weights(model, start)
    first = train(f"init_from={start}")
    model.network.mix.bias.data += 9
    save_weights(model, start)
    assert psnr(train(f"init_from={start}")) < psnr(first) - 3


def test_a_finished_run_is_relabelled_extended_and_forced(train, tmp_path, capsys):
    def epochs():
        return torch.load(tmp_path / "run/checkpoints/last.ckpt")["epoch"] + 1

    first = train()
    assert train("method=ours") == first | {"method": "ours"}
    with pytest.raises(SystemExit, match="extend=EPOCHS"):
        train("trainer.max_epochs=4")
    longer = train("extend=4")
    assert (epochs(), longer["method"].endswith(" extend=4")) == (4, True) and psnr(longer) > psnr(first)
    assert train() == longer and "was extended to 4 epochs" in capsys.readouterr().out
    assert psnr(train("fresh=true")) == psnr(first) and epochs() == 1
    assert len(list(tmp_path.glob("run/.earlier/*/checkpoints/best.ckpt"))) == 2


def test_a_failed_command_leaves_its_folder_to_the_corrected_one(train):
    with pytest.raises(SystemExit, match="Invalid learning rate"):
        train("optim.lr=-1")
    assert train()["image_count"] == 1


def test_damaged_files_in_a_run_folder(train, tmp_path):
    first = train()
    (tmp_path / "run/split.json").write_text("")
    assert train() == first and json.loads((tmp_path / "run/split.json").read_text())["test"]
    (tmp_path / "run/config.yaml").write_text("a: [")
    with pytest.raises(SystemExit, match=r"config\.yaml: damaged"):
        train()


def test_two_identical_commands_at_once_end_with_one_result(tiny, tmp_path):
    command = [sys.executable, "-m", "uie_lightning.train", *tiny, "trainer.max_epochs=3"]
    both = [subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    outputs = [process.communicate()[0] for process in both]
    assert [process.returncode for process in both] == [0, 0]
    assert sorted("already finished" in output for output in outputs) == [False, True]
    assert len(list(tmp_path.glob("outputs/*/results.json"))) == 1 and not list(tmp_path.rglob(".partial-*"))


def test_help_lists_our_choices_and_the_users_with_the_settings(tmp_path):
    (tmp_path / "conf/model").mkdir(parents=True)
    (tmp_path / "conf/model/mine.yaml").write_text("width: 3")
    command = [sys.executable, "-m", "uie_lightning.train", "--config-dir", "conf", "seed=7", "-h"]
    text = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert "liteenhance_small, mine, pcafa" in text and "\nseed: 7\n" in text
    assert not (tmp_path / "outputs").exists()


def test_help_and_a_mistyped_override_import_no_torch(tmp_path):
    for argument in ("--help", "modle=pcafa", "+lr=1"):
        command = [sys.executable, "-X", "importtime", "-m", "uie_lightning.train", argument]
        imports = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
        assert " hydra\n" in imports and " torch\n" not in imports
