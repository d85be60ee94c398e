import shutil

import numpy as np
import pytest
import torch
from hydra import compose, initialize_config_dir
from hydra.utils import instantiate
from lightning import LightningModule, Trainer
from PIL import Image
from torch.utils.data import TensorDataset

from uie_lightning.configs import CONFIG_FOLDER
from uie_lightning.data import layouts
from uie_lightning.data.batches import as_images
from uie_lightning.data.datamodule import EnhancementDataModule
from uie_lightning.data.unlabelled import UnlabelledSampler
from uie_lightning.errors import UserError

NAMES = [f"{number}.png" for number in range(10)]


@pytest.fixture
def module(tmp_path, write_pictures):
    folders = {side: write_pictures(tmp_path / side, NAMES) for side in ("inputs", "references")}
    write_pictures(tmp_path / "more", [f"u{number}.png" for number in range(5)])
    return lambda **arguments: EnhancementDataModule(source=layouts.paired, image_size=16, **folders, **arguments)


def test_digests_follow_the_bytes_where_fingerprints_do_not(tmp_path, module):
    before, pictures, path = module().digests(), module().fingerprints(NAMES), tmp_path / "references/3.png"
    (tmp_path / "inputs/4.png").touch()
    path.write_bytes(path.read_bytes() + b"\0")
    assert [name for name, digest in module().digests().items() if digest != before[name]] == ["3.png"]
    assert module().fingerprints(NAMES) == pictures


def test_a_pair_of_different_proportions_is_refused(tmp_path, module, write_pictures):
    write_pictures(tmp_path / "references", ["2.png"], size=(97, 80))
    module().setup("fit")
    write_pictures(tmp_path / "references", ["3.png"], size=(40, 48))
    with pytest.raises(UserError, match=r"3\.png is 48×40 but .* is 40×48"):
        module().fingerprints(NAMES)
    assert len(module(stretch_pairs=True).fingerprints(NAMES)) == 10


def test_unlabelled_pictures_are_recorded_and_never_test_pictures(tmp_path, module):
    shutil.copy(tmp_path / "inputs" / module().split.test[0], tmp_path / "more/copy.png")
    data = module(unlabelled=tmp_path / "more", crop=24)
    assert data.digests().keys() - set(NAMES) == {f"unlabelled:u{number}.png" for number in range(5)}
    assert len(set(data.unlabelled_fingerprints())) == 5
    batch = as_images(next(iter(data.train_dataloader())))
    assert batch["unlabelled"].shape == batch["input"].shape == (4, 3, 24, 24) and 0.5 < batch["unlabelled"].max() <= 1


def test_unlabelled_draws_follow_from_the_seed_and_the_epoch_on_any_number_of_devices(tmp_path, module):
    dataset = module(unlabelled=tmp_path / "more").train_dataloader().dataset

    def draws(epoch, devices=1, rank=0, seed=0):
        sampler = UnlabelledSampler(dataset, devices, rank, seed=seed)
        sampler.set_epoch(epoch)
        return list(sampler)

    assert draws(1) == draws(1) != draws(1, seed=1)
    assert [draws(1, 2, rank) for rank in (0, 1)] == [draws(1)[::2], draws(1)[1::2]]
    assert [index for index, _ in draws(0)] == list(module().train_dataloader().sampler)
    stream = [picture for epoch in (0, 1) for _, picture in draws(epoch)]
    assert all(sorted(stream[start : start + 5]) == list(range(5)) for start in (0, 5, 10))


def test_a_plain_trainer_hands_float_images_to_a_users_module(tmp_path, module):
    class Gain(LightningModule):
        def __init__(self):
            super().__init__()
            self.gain, self.steps = torch.nn.Parameter(torch.zeros(())), 0

        def on_after_batch_transfer(self, batch, dataloader_idx):
            return batch | {"half": batch["input"] / 2}

        def training_step(self, batch, index):
            self.steps += 1
            assert all(batch[key].max() <= 1 for key in ("input", "target", "unlabelled"))
            return (self.gain * batch["half"] - batch["target"]).square().mean()

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 5)

    with initialize_config_dir(str(CONFIG_FOLDER), version_base="1.3"):
        folders = [f"data.{key}='{tmp_path / key}'" for key in ("inputs", "references")]
        config = compose("train", ["data=paired", *folders, f"data.unlabelled='{tmp_path / 'more'}'"])
    model = Gain()
    Trainer(max_epochs=8, barebones=True, accelerator="cpu").fit(model, instantiate(config.data))
    assert model.gain.item() == pytest.approx(2, abs=0.05)


def test_own_pictures_in_memory_arrive_unchanged():
    inputs, targets = torch.randint(256, (2, 6, 3, 8, 9), dtype=torch.uint8)
    arrays = inputs.permute(0, 2, 3, 1).numpy()
    for source in (
        TensorDataset(inputs / 255, targets),
        [{"input": Image.fromarray(array), "target": target} for array, target in zip(arrays, targets, strict=True)],
        lambda: dict(enumerate(zip(arrays, targets, strict=True))),
    ):
        batch = next(iter(EnhancementDataModule(source=source, image_size=None).loader(["4.png"])))
        assert torch.equal(batch["input"][0], inputs[4]) and torch.equal(batch["target"][0], targets[4])


def test_own_paths_split_as_the_folders_do(tmp_path, module):
    pairs = [(tmp_path / "inputs" / name, str(tmp_path / "references" / name)) for name in reversed(NAMES)]
    assert EnhancementDataModule(source=pairs).split == module().split


@pytest.mark.parametrize(
    ("items", "cause"),
    [
        ([], "no pictures"),
        ("folder", "must give a list"),
        (["absent.png"], "item 0.*no file"),
        ([torch.full((3, 4, 4), -1.0)], "normalised"),
        ([(torch.zeros(3, 4, 4), 7)], "not int"),
        ([np.zeros((4, 4))], "shape"),
        ({"../a": torch.zeros(3, 4, 4)}, "relative path"),
        ([torch.zeros(3, 4, 4), [torch.zeros(3, 4, 4)] * 2], "only some"),
    ],
)
def test_faulty_own_items_are_named(items, cause):
    with pytest.raises(UserError, match=cause):
        EnhancementDataModule(source=items)


def test_training_on_an_own_dataset_with_unlabelled_pictures(tmp_path, module, monkeypatch, hydra_command, tiny):
    (tmp_path / "my_reefs.py").write_text(
        "from pathlib import Path\n"
        "def reefs(root):\n"
        "    return [(path, Path(root, 'references', path.name)) for path in Path(root, 'inputs').iterdir()]\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    own = ["data=own", "data.source._target_=my_reefs.reefs", f"+data.root='{tmp_path}'"]
    usual = [override for override in tiny if not override.startswith("data.scenes")]
    results = hydra_command("train", tmp_path / "run", *own, f"data.unlabelled='{tmp_path / 'more'}'", *usual)
    assert (results["dataset"], results["image_count"]) == ("reefs", 1)
