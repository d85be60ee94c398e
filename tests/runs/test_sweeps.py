import json
import os
import subprocess
import sys
import time

import pandas as pd
import pytest
import torch
import yaml

from uie_lightning.runs.launching import free_slot

TRAIN = [sys.executable, "-m", "uie_lightning.train"]
DDP = ("trainer=ddp", "trainer.devices=2")


def results_in(folder):
    return [json.loads(path.read_text()) for path in sorted(folder.glob("*/results.json"))]


def train(folder, *overrides):
    subprocess.run([*TRAIN, *overrides], cwd=folder, check=True, timeout=600)


def test_a_failing_job_stops_no_other_and_is_reported(hydra_command, tiny, tmp_path):
    with pytest.raises(SystemExit, match=r"(?s)1 of the jobs failed.*model\.width=5.*must be even"):
        hydra_command("train", tmp_path, "-m", *tiny, "model.width=5,4")
    assert len(results_in(tmp_path)) == 1 and (tmp_path / "report.html").exists()


def test_each_job_records_its_own_wandb_run(hydra_command, tiny, tmp_path):
    from wandb.proto.wandb_internal_pb2 import Record

    overrides = "logger=offline", "trainer.log_every_n_steps=1", "seed=0,1", "study=2027", "+data@also_test.more=demo"
    hydra_command("train", tmp_path, "-m", *tiny, *overrides, "also_test.more.scenes=8")
    runs = []
    for path in sorted(tmp_path.glob("*/wandb/offline-run-*/*.wandb")):
        records = [Record.FromString(data) for data in wandb_records(path)]
        runs += [record.run for record in records if record.HasField("run")][:1]
        logged = {item.key or item.nested_key[0] for record in records for item in record.history.item}
        assert {
            "train/l1",
            "lr-AdamW",
            "val/psnr",
            "val/preview",
            "speed/images_per_second",
            "test/per_image",
        } <= logged
        summary = {i.key or i.nested_key[0]: i.value_json for record in records for i in record.summary.update}
        results = json.loads((path.parents[2] / "results.json").read_text())
        assert float(summary["test/psnr"]) == results["scores"]["psnr"]["mean"] and "best/val/psnr" in summary
        assert "test_more/psnr" in summary
    assert [run.display_name[-6:] for run in runs] == ["seed=0", "seed=1"]
    assert runs[0].run_id != runs[1].run_id and runs[0].run_group == runs[1].run_group == "2027"


def wandb_records(path):
    """A W&B log is a LevelDB log after a header: blocks of 32 KiB, in which a record may come in pieces."""
    data, position, record = path.read_bytes(), 7, b""
    while position + 7 <= len(data):
        if (left := -position % 32768) < 7:
            position += left
        length, kind = int.from_bytes(data[position + 4 : position + 6], "little"), data[position + 6]
        record += data[position + 7 : position + 7 + length]
        position += 7 + length
        if kind in (1, 4):
            yield record
            record = b""


@pytest.fixture
def restore_determinism():
    yield
    torch.use_deterministic_algorithms(False)


def test_a_killed_run_resumes_to_the_same_weights(hydra_command, tiny, tmp_path, restore_determinism):
    overrides = (*tiny, "trainer.max_epochs=8", "trainer.deterministic=true", "model.dropout=0.2", "data.workers=1")
    overrides += ("recipe.ema=0.9",)
    hydra_command("train", tmp_path / "whole", *overrides)
    threads = os.environ | {"OMP_NUM_THREADS": str(torch.get_num_threads())}
    with subprocess.Popen([*TRAIN, *overrides, "hydra.run.dir=killed"], cwd=tmp_path, env=threads) as process:
        while process.poll() is None and not (tmp_path / "killed/checkpoints/last.ckpt").exists():
            time.sleep(0.01)
        time.sleep(0.1)
        process.kill()
    assert not (tmp_path / "killed/results.json").exists()
    (tmp_path / "killed").rename(tmp_path / "moved")
    hydra_command("train", tmp_path / "moved", *overrides)
    for name in ("last", "best"):
        whole, moved = (torch.load(tmp_path / f"{run}/checkpoints/{name}.ckpt") for run in ("whole", "moved"))
        torch.testing.assert_close(moved["state_dict"], whole["state_dict"], atol=0, rtol=0)
    whole, moved = (
        pd.read_csv(tmp_path / f"{run}/logs/metrics.csv")["val/psnr"].dropna() for run in ("whole", "moved")
    )
    assert list(whole) == list(moved)


def test_two_processes_share_one_folder_and_count_each_image_once(hydra_command, write_pictures, tiny, tmp_path):
    names = [f"{number}.png" for number in range(20)]
    inputs, references = write_pictures(tmp_path / "in", names, tint=(0.3, 1, 1)), write_pictures(tmp_path / "r", names)
    data = ("data=paired", f"data.inputs={inputs}", f"data.references={references}")
    train(tmp_path, *DDP, *data, *tiny[1:], "data.test_share=0.25", "logger=offline")
    (folder,) = (tmp_path / "outputs").iterdir()
    assert len(pd.read_csv(folder / "per_image.csv")) == 5 and len(list(folder.glob("wandb/offline-run-*"))) == 1
    evaluate = (f"checkpoint={folder}/checkpoints/best.ckpt", *data, "trainer.accelerator=cpu")
    for name, devices in (("one", ()), ("two", DDP)):
        results = hydra_command("evaluate", tmp_path / name, *evaluate, *devices)
        assert results["scores"]["psnr"] == pytest.approx(results_in(folder.parent)[0]["scores"]["psnr"])


def test_a_sweep_under_one_slurm_task_trains_each_job_on_all_its_devices(tiny, tmp_path, monkeypatch):
    for name, value in {"NTASKS": 1, "NTASKS_PER_NODE": 1, "PROCID": 0, "LOCALID": 0, "JOB_NAME": "uie"}.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    train(tmp_path, "-m", *DDP, *tiny, "logger=offline", "seed=0,1")
    assert [(results["seed"], results["processes"]) for results in results_in(tmp_path / "outputs")] == [(0, 2), (1, 2)]
    assert len(list(tmp_path.glob("outputs/*/wandb/offline-run-*"))) == 2


def test_slurm_tasks_that_do_not_fit_the_devices_are_refused(hydra_command, tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("SLURM_NTASKS", "3")
    with pytest.raises(SystemExit, match="3 tasks for 2 devices"):
        hydra_command("train", tmp_path, *tiny, *DDP)


KILLER = """
import os, signal, lightning
class Killer(lightning.Callback):
    def on_train_start(self, trainer, module):
        if module.record.seed == 0:
            os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.parametrize(
    "launch", [("hydra/launcher=per_gpu", "hydra.launcher.n_jobs=2"), ("hydra/launcher=submitit_local",)]
)
def test_a_killed_job_ends_no_other(tiny, tmp_path, launch):
    (tmp_path / "killer.py").write_text(KILLER)
    command = [*TRAIN, "-m", *launch, *tiny, "+recipe.callbacks.killer._target_=killer.Killer", "seed=0,1"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.returncode == 1 and "killed by signal 9" in done.stderr and "Traceback" not in done.stderr, done.stderr
    assert [results["seed"] for results in results_in(tmp_path / "outputs")] == [1]
    assert (tmp_path / "outputs/report.html").exists()


def test_a_search_maximises_the_validation_score(hydra_command, tiny, tmp_path):
    search = "hydra/sweeper=optuna", "hydra.sweeper.n_trials=3", "optim.lr=interval(1e-4,1e-2)"
    hydra_command("train", tmp_path, "-m", *tiny, *search)
    best = yaml.safe_load((tmp_path / "optimization_results.yaml").read_text())["best_value"]
    validations = [pd.read_csv(log)["val/psnr"].max() for log in tmp_path.glob("*/logs/metrics.csv")]
    assert len(validations) == 3 and best == pytest.approx(max(validations)) and (tmp_path / "report.html").exists()


def test_a_job_takes_the_slot_that_is_free(tmp_path):
    with free_slot(tmp_path, 2) as first:
        with free_slot(tmp_path, 2) as second:
            assert (first, second) == (0, 1)
        with free_slot(tmp_path, 2) as third:
            assert third == 1
