import errno
import signal
import subprocess
import sys
import time

import pytest
import torch
from PIL import Image

from uie_lightning.data.synthesis import files as synthesis_files
from uie_lightning.training.supervised import SupervisedModule
from uie_lightning.weights.store import load_model

UIE = sys.executable, "-c", "from uie_lightning.cli import main; main()"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")


def stop(command, folder, *, once, by):
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        while not any(folder.glob(once)):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.01)
        process.send_signal(by)
        try:
            message = process.communicate(timeout=120)[1]
        finally:
            process.kill()
    assert process.returncode in (130, 128 + by) and "Traceback" not in message, message
    assert not list(folder.rglob(".partial-*"))
    return message


@posix_only
@pytest.mark.parametrize("by", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_training_leaves_a_checkpoint_to_resume_from(tiny, tmp_path, by):
    command = sys.executable, "-m", "uie_lightning.train", *tiny, "trainer.max_epochs=5000", "hydra.run.dir=run"
    assert "carries on" in stop(command, tmp_path, once="run/checkpoints/last.ckpt", by=by)
    assert load_model(tmp_path / "run/checkpoints/last.ckpt") and not (tmp_path / "run/results.json").exists()


@posix_only
def test_ctrl_c_during_the_imports_is_one_line(tiny, tmp_path):
    command = sys.executable, "-m", "uie_lightning.train", *tiny, "hydra.run.dir=run"
    assert stop(command, tmp_path, once="run", by=signal.SIGINT).count("\n") == 1


@posix_only
@pytest.mark.parametrize("by", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_enhance_carries_on(uie, reef, tmp_path, by):
    (tmp_path / "dive").mkdir()
    Image.fromarray(reef(2000, 1500)).save(tmp_path / "dive/0.png", compress_level=0)
    for number in range(1, 12):
        (tmp_path / f"dive/{number}.png").hardlink_to(tmp_path / "dive/0.png")
    assert "carry on" in stop((*UIE, "enhance", "dive", "-o", "out"), tmp_path, once="out/0.png", by=by)
    assert "already done" in uie("enhance", tmp_path / "dive", "-o", tmp_path / "out").output
    assert len(list(tmp_path.glob("out/[0-9]*.png"))) == 12


def test_a_full_disk_in_training_says_so_and_the_run_can_be_repeated(hydra_command, tiny, tmp_path, monkeypatch):
    def save_half(checkpoint, file):
        file.write(b"half")
        try:
            raise OSError(errno.ENOSPC, "No space left on device")
        finally:
            raise RuntimeError("unexpected pos")

    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="disk is full; make room"):
        patch.setattr(torch, "save", save_half)
        hydra_command("train", tmp_path, *tiny)
    assert not list(tmp_path.glob("checkpoints/*"))
    assert hydra_command("train", tmp_path, *tiny)


def test_running_out_of_memory_names_what_to_lower(hydra_command, tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(SupervisedModule, "objective", lambda *_: torch.empty(2**60, dtype=torch.uint8))
    with pytest.raises(SystemExit, match=r"out of memory; lower data\.batch_size"):
        hydra_command("train", tmp_path, *tiny)


def test_a_stopped_synthesis_leaves_no_partial_set(uie, shared_data, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(synthesis_files, "write_csv", interrupt)
    assert uie("synthesize", shared_data / "SUNRGBD", "-o", tmp_path, "--size", 32).exit_code == 130
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("model.wdth=8", r"no setting model\.wdth; did you mean model\.width"),
        ("modle=pcafa", "no setting modle; did you mean model"),
        ("model=pcfa", "pcfa.*pcafa"),
        ("model.norm=a[1]", r"cannot read model\.norm=a\[1\]; .*quote"),
        ("lr=1e-4", r"no setting lr; did you mean optim\.lr"),
        ("+lr=1e-2", r"nothing reads lr; did you mean optim\.lr"),
        ("+epochs=3", r"nothing reads epochs; did you mean recipe\.epochs"),
        ("+optim.momentum=0.9", r"nothing reads optim\.momentum"),
        ("+loss.l2=1", r"nothing reads loss\.l2"),
        ("seed=4294967296", "seed must be at most"),
        ("data.batch_size=0", r"data\.batch_size must be a whole number"),
        ("seed=one", "seed must be a whole number"),
        ("model.agsm=no", r"model\.agsm must be true or false"),
        ("loss.ssim.weight=half", "weight must be a number"),
        ("scores.names=psnr", r"must be a list, such as 'scores\.names=\[psnr\]'"),
        ("fast=no", "fast must be true or false"),
        ("optim.lr=${nothing}", "nothing"),
    ],
)
def test_a_mistyped_override_is_named_in_one_line(hydra_command, tiny, tmp_path, override, message):
    with pytest.raises(SystemExit, match=message) as stopped:
        hydra_command("train", tmp_path / "run", *tiny, override)
    assert "\n" not in str(stopped.value) and not (tmp_path / "run").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
def test_oversized_files_are_refused_under_a_memory_cap(tmp_path):
    Image.new("1", (20_000, 15_000)).save(tmp_path / "huge.png")
    Image.new("RGB", (8, 8)).save(tmp_path / "small.png")
    record = {"format_version": 1, "class_name": "PCAFANet", "arguments": {"width": 8000}, "method": "m"}
    repeated = {"network.weight": torch.zeros(1).expand(10**6, 10**6)}
    torch.save({"uie_lightning": record, "state_dict": repeated}, tmp_path / "huge.ckpt")
    cap = (
        "import psutil, resource, uie_lightning.enhance.batch, uie_lightning.networks.pcafa.network;"
        "resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**29,) * 2);"
    )
    for arguments, message in ((["huge.png"], "limit of"), (["small.png", "--model", "huge.ckpt"], "larger network")):
        command = [*UIE[:2], cap + UIE[2], "enhance", *arguments, "-o", "out"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 1 and message in done.stderr and done.stderr.count("\n") == 1, done.stderr
