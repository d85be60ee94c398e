"""The run folder, which belongs to one config and one split."""

import json
from dataclasses import asdict
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from uie_lightning.data.datamodule import EnhancementDataModule
from uie_lightning.data.splits import stable_hash
from uie_lightning.errors import UserError, name_some
from uie_lightning.media.atomic import atomic_path
from uie_lightning.runs.naming import settings

_ELSEWHERE = "Choose another with hydra.run.dir=FOLDER, or move this one away"


def claim_folder(config: DictConfig) -> Path:
    """The job's folder, unless it holds anything but a run of the same settings."""
    folder = Path(HydraConfig.get().runtime.output_dir)
    saved = folder / "config.yaml"
    if saved.exists():
        before, now = settings(DictConfig(OmegaConf.load(saved))), settings(config)
        if changed := sorted(key for key in before.keys() | now.keys() if before.get(key) != now.get(key)):
            raise UserError(f"{folder} holds a run with another {name_some(changed)}. {_ELSEWHERE}")
    elif any((folder / name).exists() for name in ("results.json", "per_image.csv", "checkpoints", "pictures")):
        raise UserError(f"{folder} holds results that this command did not write. {_ELSEWHERE}")
    else:
        _write(saved, OmegaConf.to_yaml(config, resolve=True))
    return folder


def claim_split(folder: Path, data: EnhancementDataModule, *, first_weights: str | None) -> None:
    """Save the split. The same command on changed files is another run, which must not resume or stand for this one."""
    parts = asdict(data.split)
    pictures = data.fingerprints(name for names in parts.values() for name in names)
    split = {"format_version": 1, "dataset": data.source.name, "pictures": f"{stable_hash(pictures):016x}", **parts}
    split["init_from"] = first_weights
    saved = folder / "split.json"
    has_work = (folder / "checkpoints").exists() or (folder / "results.json").exists()
    if has_work and saved.exists() and (before := json.loads(saved.read_bytes())) != split:
        if before.get("init_from") != first_weights:
            raise UserError(f"{folder} started from other weights than init_from holds now. {_ELSEWHERE}")
        raise UserError(f"{folder} was trained on other images or another split of {data.source.name}. {_ELSEWHERE}")
    _write(saved, json.dumps(split, indent=1) + "\n")


def _write(path: Path, text: str) -> None:
    with atomic_path(path) as partial:
        partial.write_text(text, encoding="utf-8")
