"""The settings that decide a run's result, and the names that follow from them."""

import hashlib
import json
import re
from collections.abc import Iterable
from typing import Any

from omegaconf import DictConfig, OmegaConf

from uie_lightning.configs import CONFIG_FOLDER, flattened
from uie_lightning.runs.overrides import Override

# Where and how visibly a run happens. `method` is only its label, and the run folder itself records `extend`.
_INCIDENTAL = re.compile(
    r"(hydra|logger|study|published|experiment|method|compile|network|fresh|extend)\b|trainer$|data\.workers|"
    r"scores\.(save_images|params_dir)|"
    r"trainer\.(accelerator|devices|num_nodes|strategy|enable_progress_bar|enable_model_summary|log_every_n_steps|"
    r"num_sanity_val_steps|profiler)"
)
# Reports show these as columns, protocols or repeats of one method.
_NOT_THE_METHOD = re.compile(
    r"(model|seed|checkpoint|weights|data)$|scores|(data@)?also_test|"
    r"data\.(source|root|name|inputs|references|image_size|split|fold|test_|\w+_lists?$)"
)


def settings(config: DictConfig) -> dict[str, Any]:
    """Every value that affects the result, by dotted key."""
    own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    values = flattened(OmegaConf.to_container(own, resolve=True))
    return {key: value for key, value in values.items() if not _INCIDENTAL.match(key)}


def method_label(model: str, overrides: Iterable[Override], *, is_trained: bool = True) -> str:
    """The model's name and whatever the command line changed about it, such as `pcafa agsm=false`."""
    of_training, of_network = [], []
    for action, key, value in sorted(overrides, key=lambda override: override[1:]):
        change = "~" + key if action == "~" else f"{key}={value.strip(chr(39))}"
        if key.startswith("model.") or (key == "ablation" and value != "none"):
            of_network.append(change.removeprefix("model.").removeprefix("ablation="))
        elif is_trained and key != "ablation" and not _INCIDENTAL.match(key) and not _NOT_THE_METHOD.match(key):
            of_training.append(change)
    return " ".join([model, *of_training, *of_network])


def run_name(*, _root_: DictConfig) -> str:
    """The method, the dataset and the seed, then a hash of the settings."""
    choices = _root_.hydra.runtime.choices
    words = [choices.get("model") or "checkpoint", choices.get("data")]
    if "checkpoint" in _root_:
        words.insert(0, "evaluate")
    else:
        words.insert(1, None if choices.ablation == "none" else choices.ablation)
        words.append(f"seed{_root_.seed}")
    digest = hashlib.sha256(json.dumps(settings(_root_), sort_keys=True).encode()).hexdigest()[:8]
    return "-".join([*filter(None, words), digest])


def recipe_for(model: str) -> str:
    """A model's recipe has its name. Those of ours that have none, the reduced and the classical, get `short`."""
    is_ours, has_recipe = ((CONFIG_FOLDER / group / f"{model}.yaml").exists() for group in ("model", "recipe"))
    return "short" if is_ours and not has_recipe else model


def full_size(model: str) -> str:
    return model.removesuffix("_small")
