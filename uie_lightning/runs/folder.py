"""The run folder, which belongs to one config, one process at a time, and the code and images that filled it."""

import json
import os
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from uie_lightning.data.datamodule import EnhancementDataModule
from uie_lightning.errors import UserError, name_some
from uie_lightning.media.atomic import atomic_path
from uie_lightning.media.ownership import owned
from uie_lightning.runs.identity import Identity, code_of, differences
from uie_lightning.runs.job import Job
from uie_lightning.runs.launching import is_leader, is_one_of_several
from uie_lightning.runs.naming import settings
from uie_lightning.runs.sweeps import SWEEP_ID

_ELSEWHERE = "Choose another with hydra.run.dir=FOLDER, or move this one away"
# results.json leaves first, as it marks the run as finished.
_OUTCOME = ("results.json", "per_image.csv", "pictures", "also")
_PROGRESS = ("checkpoints", "logs", "wandb", "wandb_id.txt", "preview.png")
_DESCRIPTION = ("config.yaml", "split.json", "identity.json")
# Hidden, so that reports do not search it.
_EARLIER = ".earlier"
_PATIENCE_SECONDS = 1800


@contextmanager
def evaluation_folder(job: Job) -> Iterator[None]:
    """An evaluation is always computed anew, so only its settings have to match."""
    with owned(job.folder):
        _check_settings(job)
        _write(job.folder / "config.yaml", OmegaConf.to_yaml(job.config))
        yield


@contextmanager
def training_folder(job: Job, data: EnhancementDataModule, identity: Identity) -> Iterator[int | None]:
    """Within this block, whatever the folder holds is this run's own. Gives the epochs that it was extended to."""
    if not is_leader():
        yield _wait_for_leader(job, identity)
        return
    with owned(job.folder):
        _check_settings(job)
        extend = _keep_what_is_valid(job, identity)
        split = {"format_version": 1, "dataset": data.source.name, **vars(data.split)}
        _write(job.folder / "config.yaml", OmegaConf.to_yaml(job.config))
        _write(job.folder / "split.json", json.dumps(split, indent=1) + "\n")
        record = {"format_version": 1, **identity, "extend": extend, "sweep": os.environ.get(SWEEP_ID)}
        _write(job.folder / "identity.json", json.dumps(record, indent=1) + "\n")
        yield extend


def edited_since(checkpoint: Path, network: object) -> str:
    """Names the code of a network that differs from what the checkpoint's run folder recorded, if it lies in one."""
    trained, now = _read_identity(checkpoint.parent.parent).get("training", {}), code_of([type(network)])
    return differences({name: trained.get(name, digest) for name, digest in now.items()}, now)


def relabel(folder: Path, method: str) -> None:
    for path in [*folder.glob("also/*/results.json"), folder / "results.json"]:
        if (results := json.loads(path.read_bytes()))["method"] != method:
            _write(path, json.dumps(results | {"method": method}, indent=2) + "\n")


def _keep_what_is_valid(job: Job, identity: Identity) -> int | None:
    folder, wanted, epochs = job.folder, job.config.extend, job.config.trainer.max_epochs
    if wanted and epochs and wanted <= epochs:
        raise UserError(f"extend is the new total of epochs, so it must be above this run's {epochs}")
    if job.config.fresh and is_one_of_several():
        raise UserError("fresh=true cannot be used under srun or torchrun; move the run folder away instead")
    saved = _read_identity(folder)
    # A job that Slurm queues again must not start afresh each time.
    is_forced = job.config.fresh and saved.get("sweep", "") != os.environ.get(SWEEP_ID, "none")
    changed = differences(saved["training"], identity["training"]) if saved else "its record of code and images"
    if is_forced or changed or not _has_work(folder):
        match = None if job.config.fresh else _earlier_run(job, identity)
        if _has_work(folder):
            reason = "A fresh run was asked for" if is_forced else f"Changed since this run: {changed}"
            next_step = f"the run that matches comes back from {match}" if match else "training starts afresh"
            print(f"{reason}. The old one is kept in {_set_aside(folder, _OUTCOME + _PROGRESS)}, and {next_step}.")
        # An attempt that reached no checkpoint must not lend its W&B run to this one.
        (folder / "wandb_id.txt").unlink(missing_ok=True)
        if match is None:
            return wanted
        saved = _read_identity(match)
        # The record comes first and the results last, so that they never stand under another run's record.
        _move(match, folder, reversed((*_OUTCOME, *_PROGRESS, *_DESCRIPTION)))
        match.rmdir()

    extend = max(wanted or 0, saved["extend"] or 0) or None
    if not (folder / "results.json").exists():
        return extend
    if extend != saved["extend"]:
        place = _set_aside(folder, _OUTCOME, copied=("checkpoints",))
        print(f"Extending this run to {extend} epochs. Its present state is kept in {place}.")
    elif changed := differences(saved["testing"], identity["testing"]):
        place = _set_aside(folder, _OUTCOME)
        print(f"Changed since this run: {changed}. Its scores are kept in {place}, and it is tested again.")
    return extend


def _has_work(folder: Path) -> bool:
    return (folder / "results.json").exists() or any(folder.glob("checkpoints/*.ckpt"))


def _earlier_run(job: Job, identity: Identity) -> Path | None:
    """Undoing an edit, or going back to a commit, finds its run again."""
    places = sorted(job.folder.glob(f"{_EARLIER}/*/checkpoints"), key=lambda path: int(path.parent.name), reverse=True)
    runs = (path.parent for path in places if _read_identity(path.parent).get("training") == identity["training"])
    return next((run for run in runs if not _changed_settings(run, job)), None)


def _set_aside(folder: Path, moved: Iterable[str], copied: Iterable[str] = ()) -> Path:
    place = folder / _EARLIER / str(1 + max((int(path.name) for path in folder.glob(f"{_EARLIER}/[0-9]*")), default=0))
    place.mkdir(parents=True)
    for name in (*_DESCRIPTION, *copied):
        if (folder / name).exists():
            (shutil.copytree if (folder / name).is_dir() else shutil.copy2)(folder / name, place / name)
    _move(folder, place, moved)
    return place


def _move(source: Path, target: Path, names: Iterable[str]) -> None:
    for name in names:
        if (source / name).is_dir():
            shutil.rmtree(target / name, ignore_errors=True)
        if (source / name).exists():
            (source / name).replace(target / name)


def _check_settings(job: Job) -> None:
    folder = job.folder
    if not (folder / "config.yaml").exists():
        if any((folder / name).exists() for name in (*_OUTCOME, "checkpoints")):
            raise UserError(f"{folder} holds results that this command did not write. {_ELSEWHERE}")
    # A command that failed before its first checkpoint leaves the folder free for the corrected one.
    elif (_has_work(folder) or not _read_identity(folder)) and (changed := _changed_settings(folder, job)):
        is_longer = set(changed) <= {"trainer.max_epochs", "recipe.epochs"}
        advice = "To train it further, repeat its command with extend=EPOCHS" if is_longer else _ELSEWHERE
        raise UserError(f"{folder} holds a run with another {name_some(changed)}. {advice}")


def _changed_settings(folder: Path, job: Job) -> list[str]:
    try:
        before, now = settings(DictConfig(OmegaConf.load(folder / "config.yaml"))), settings(job.config)
    except (yaml.YAMLError, OmegaConfBaseException, ValueError, OSError) as error:
        raise UserError(f"{folder / 'config.yaml'}: damaged, or not a run's config. {_ELSEWHERE}") from error
    return sorted(key for key in before.keys() | now.keys() if before.get(key) != now.get(key))


def _read_identity(folder: Path) -> dict[str, Any]:
    """Empty if the record is missing or damaged: nothing then shows that the folder's work is still valid."""
    try:
        saved = json.loads((folder / "identity.json").read_bytes())
        return {key: dict(saved[key]) for key in ("training", "testing")} | {k: saved[k] for k in ("extend", "sweep")}
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return {}


def _wait_for_leader(job: Job, identity: Identity) -> int | None:
    """The first process may still be setting an earlier run aside."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        saved = _read_identity(job.folder)
        if identity.items() <= saved.items() and (saved["extend"] or 0) >= (job.config.extend or 0):
            return saved["extend"]
        time.sleep(0.2)
    raise UserError(f"{job.folder}: the first process has other code or images, or the folder is not on a shared disk")


def _write(path: Path, text: str) -> None:
    with atomic_path(path) as partial:
        partial.write_text(text, encoding="utf-8")
