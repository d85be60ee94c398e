import numpy as np
import pytest
import torch
from PIL import Image

from uie_lightning.data.mixture import DiveMixture, MixtureDataModule
from uie_lightning.data.synthesis.tempering import tempered
from uie_lightning.errors import UserError

COUNTS = {"uieb": 6, "lsui": 4, "daylight": 2, "lamp": 2, "air": 2, "dark": 2}


@pytest.fixture(scope="module")
def mixture(tmp_path_factory, write_pictures):
    root = tmp_path_factory.mktemp("mixture")
    for folder in ("UIEB/raw-890", "UIEB/reference-890", "LSUI/input", "LSUI/GT", "NYU/images"):
        write_pictures(root / folder, [f"{folder[0]}{number}.png" for number in range(4)])
    (root / "NYU/depths").mkdir()
    for number in range(4):
        Image.linear_gradient("L").resize((48, 40)).save(root / f"NYU/depths/N{number}.png")
    (root / "test.txt").write_text("L3.png\n")

    def make(counts=COUNTS, **arguments):
        places = {"root": "UIEB", "lsui_root": "LSUI", "rooms_root": "NYU", "lsui_test_list": "test.txt"}
        source = DiveMixture(**{key: str(root / place) for key, place in places.items()}, counts=counts)
        return MixtureDataModule(source=source, train_size=32, batch_size=18, val_share=0, **arguments)

    return make


def test_only_the_main_set_is_tested_on_and_no_test_picture_is_trained_on(mixture):
    data = mixture(folds=2)
    (batch,) = data.train_dataloader()
    assert len(data.split.test) == 2 and all(name.startswith("U") for name in data.split.test)
    assert not {*data.split.test, "lsui/L3.png"} & {*data.split.train, *batch["item"]}
    assert {"lsui/L0.png", "nyu/N0"} < set(data.split.train)
    assert batch["input"].shape == batch["target"].shape == (18, 3, 32, 32)


@pytest.mark.parametrize(("kind", "is_kept"), [("daylight", False), ("air", True), ("dark", True)])
def test_generated_pairs_follow_from_their_names_and_draw_no_other_numbers(mixture, kind, is_kept):
    state = torch.get_rng_state()
    first, second = (mixture().source.load(f"{kind}/1", 0, 32, training=True).maps for _ in range(2))
    assert np.array_equal(first["input"], second["input"])
    assert np.array_equal(first["input"], first["target"]) == is_kept
    assert torch.equal(state, torch.get_rng_state())


def test_an_unknown_part_is_named(mixture):
    with pytest.raises(UserError, match="has no lamps"):
        mixture({"lamps": 1})


def test_tempering_takes_out_lifted_black_and_new_violet_and_nothing_else():
    image = np.array([[5, 8, 10], [20, 90, 140], [150, 60, 160], [30, 120, 110]], np.uint8).T[:, None]
    reference = np.array([[50, 40, 45], [110, 80, 160], [150, 60, 160], [170, 130, 90]], np.uint8).T[:, None]
    black, water, coral, rock = tempered(image, reference)[:, 0].T.tolist()
    assert (black, coral, rock) == ([5, 8, 10], [150, 60, 160], [170, 130, 90])
    assert water[0] - water[1] <= 3 and water[2] == 160
