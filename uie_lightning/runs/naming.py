"""The settings that decide a run's result, and the names that follow from them."""

import hashlib
import json
import re
from typing import Any

from omegaconf import DictConfig, OmegaConf

from uie_lightning.configs import flattened

# Where and how visibly a run happens. `method` is only its label.
_INCIDENTAL = re.compile(
    r"hydra|logger|study|published|experiment|method|compile|network|data\.workers|scores\.(save_images|params_dir)|trainer$|"
    r"trainer\.(accelerator|devices|num_nodes|strategy|enable_progress_bar|enable_model_summary|log_every_n_steps|"
    r"num_sanity_val_steps|profiler)"
)
# Reports show these as columns, protocols or repeats of one method.
_NOT_THE_METHOD = re.compile(
    r"(model|seed|checkpoint|data)$|scores|(data@)?also_test|data\.(root|inputs|references|image_size|split|fold|test_|\w+_lists?$)"
)


def settings(config: DictConfig) -> dict[str, Any]:
    """Every value that affects the result, by dotted key."""
    own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    values = flattened(OmegaConf.to_container(own, resolve=True))
    return {key: value for key, value in values.items() if not _INCIDENTAL.match(key)}


def method_label(model: str, overrides: list[str]) -> str:
    """The model's name and whatever the command line changed about it, such as `pcafa agsm=false`."""
    changes = [
        override.lstrip("+").removeprefix("model.").removeprefix("ablation=")
        for override in sorted(overrides, key=lambda override: (override.startswith(("model.", "ablation=")), override))
        if not _INCIDENTAL.match(key := override.lstrip("+~").partition("=")[0])
        and not _NOT_THE_METHOD.match(key)
        and override != "ablation=none"
    ]
    return " ".join([model, *changes])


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
