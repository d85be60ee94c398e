import pytest
from hydra import compose, initialize_config_dir

from uie_lightning.configs import CONFIG_FOLDER
from uie_lightning.runs.assemble import build_loss
from uie_lightning.runs.naming import method_label, run_name
from uie_lightning.runs.overrides import Override


def config(*overrides):
    with initialize_config_dir(str(CONFIG_FOLDER), version_base="1.3"):
        return compose("train", list(overrides), return_hydra_config=True)


def recipe(c):
    weights = {name: term.weight for name, term in c.loss.items()}
    return weights, c.optim.optimizer._target_, c.optim.optimizer.lr, c.data.batch_size, c.trainer.max_epochs


def test_a_model_brings_its_papers_recipe():
    assert recipe(config("model=pcafa")) == ({"l1": 1, "ssim": 1, "perceptual": 1}, "torch.optim.AdamW", 1e-4, 4, 100)
    dual = {"charbonnier": 1, "perceptual": 0.1}, "torch.optim.Adam", 5e-4, 2, 200
    assert recipe(config("model=dual_attention")) == recipe(config("model=pcafa", "recipe=dual_attention")) == dual


@pytest.mark.parametrize(
    ("override", "changed"),
    [
        ("loss=dual_attention", [0]),
        ("optim=dual_attention", [1, 2]),
        ("optim.lr=1", [2]),
        ("data.batch_size=8", [3]),
        ("trainer.max_epochs=1", [4]),
    ],
)
def test_each_part_is_overridden_alone(override, changed):
    before, after = recipe(config("model=pcafa")), recipe(config("model=pcafa", override))
    assert [index for index in range(5) if before[index] != after[index]] == changed


def test_a_term_of_weight_zero_is_not_built():
    loss = build_loss(config("model=pcafa", "loss.perceptual.weight=0", "loss.perceptual.backbone=absent").loss)
    assert set(loss.terms) == {"l1", "ssim"}


def test_the_folder_name_follows_what_affects_the_result():
    def name(*overrides):
        return run_name(_root_=config(*overrides))

    assert name().startswith("pcafa_small-demo-seed0-")
    assert name() == name("logger=csv", "trainer.devices=2", "data.workers=3", "seed=0")
    assert len({name(), name("optim.lr=1"), name("data.split_seed=1"), name("model.agsm=false")}) == 4


def test_the_label_holds_what_changes_the_method():
    overrides = ["model=pcafa", "model.agsm=false", "seed=1", "data=lsui", "trainer.devices=2", "optim.lr=1"]
    assert method_label("pcafa", map(Override.parse, overrides)) == "pcafa optim.lr=1 agsm=false"
    assert method_label("udcp", map(Override.parse, overrides), is_trained=False) == "udcp agsm=false"


@pytest.mark.parametrize("name", sorted(path.stem for path in (CONFIG_FOLDER / "experiment").glob("*.yaml")))
def test_every_experiment_resolves(name):
    assert run_name(_root_=config(f"experiment={name}"))


@pytest.mark.parametrize("model", ["ugan", "ushape", "pugan", "funie_gan", "waternet", "pcafa"])
def test_a_reduced_method_is_compared_under_its_own_loss_and_critics(model):
    reduced, full = config("experiment=pcafa_comparison_cpu", f"model={model}_small"), config(f"model={model}")
    assert recipe(reduced)[0] == recipe(full)[0] and not reduced.model.get("skip")
    assert list(reduced.recipe.module.get("adversaries", ())) == list(full.recipe.module.get("adversaries", ()))


def test_an_ablation_wins_over_its_experiment():
    assert config("experiment=dual_attention_ablation_cpu", "ablation=no_perceptual").loss.perceptual.weight == 0
