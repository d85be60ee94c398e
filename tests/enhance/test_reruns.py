import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from uie_lightning import cli
from uie_lightning.enhance.batch import Batch
from uie_lightning.enhance.ledger import LEDGER_NAME
from uie_lightning.enhance.looks import Looks
from uie_lightning.enhance.plan import plan_jobs, sources
from uie_lightning.enhance.sheet import Sheet
from uie_lightning.media.photo_reader import read_photo
from uie_lightning.weights.store import StoredModel, load_model, save_weights

UIE = sys.executable, "-c", "from uie_lightning.cli import main; main()"
NETWORK = """from torch import nn
class Mine(nn.Module):
    def forward(self, images):
        return {}
"""


def test_an_edit_to_a_network_outdates_its_outputs_and_a_comment_does_not(uie, dive, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    model = StoredModel(network=load_model("identity").network, class_name="edited.Mine", method="m")
    save_weights(model, tmp_path / "m.safetensors")

    def run(body, *options):
        (tmp_path / "edited.py").write_text(NETWORK.format(body))
        sys.modules.pop("edited", None)
        own = "--model", tmp_path / "m.safetensors", "--network", "edited.Mine"
        return uie("enhance", dive, "-o", tmp_path / "out", *own, *options).output

    assert "2 photos corrected" in run("images")
    assert "2 photos already done" in run("images  # unchanged")
    assert "other settings (network code)" in run("0 * images")
    assert read_photo(tmp_path / "out/a.png").pixels.any()
    assert "2 photos corrected" in run("0 * images", "--update")
    assert not read_photo(tmp_path / "out/a.png").pixels.any()
    assert "2 photos corrected" in run("0 * images", "--overwrite")


@pytest.mark.parametrize("changed", ["dive/a.png", "out/a.png"])
def test_update_spares_what_could_not_be_made_again(uie, dive, tmp_path, reef, changed):
    uie("enhance", dive, "-o", tmp_path / "out")
    Image.fromarray(reef(seed=5)).save(tmp_path / changed)
    kept = (tmp_path / "out/a.png").read_bytes()
    assert "1 photo failed" in uie("enhance", dive, "-o", tmp_path / "out", "--red", 0.5, "--update").output
    assert (tmp_path / "out/a.png").read_bytes() == kept


@pytest.mark.skipif(sys.platform == "win32", reason="sets file times to the nanosecond")
def test_the_first_releases_ledger_is_understood(uie, tmp_path):
    """Release 0.1.0 wrote `released/out`. Git keeps no file times, so they are set from its ledger."""
    root = shutil.copytree(Path(__file__).with_name("released"), tmp_path / "released")
    dive, out = root / "dive", root / "out"
    for entry in map(json.loads, (out / LEDGER_NAME).read_text().strip().splitlines()):
        for folder, (*_, time) in ((dive, entry["source"]), (out, entry["output"])):
            os.utime(folder / entry["name"], ns=(time, time))
    first = "enhance", dive / "a.png", dive / "a.xml", "-o", out, "--copy-annotations", "--model", "tonefield-uieb"
    second = "enhance", dive / "b.png", "-o", out, "--model", "udcp", "--strength", 0.5
    assert "1 photo already done\n  1 annotation already done" in uie(*first).output
    assert "1 photo already done" in uie(*second).output
    assert "other settings (warmth)" in uie(*first, "--warmth", 0.1).output
    for command, name in ((first, "a.png"), (second, "b.png")):
        released = read_photo(out / name).pixels.astype(int)
        assert "1 photo corrected" in uie(*command, "--overwrite").output
        difference = np.abs(read_photo(out / name).pixels - released)
        assert difference.max() <= 2 and difference.mean() < 0.05


def test_two_commands_at_once_do_the_work_once(dive, tmp_path, reef):
    for number in range(20):
        Image.fromarray(reef(400, 300)).save(dive / f"{number}.png", compress_level=0)
    command = [*UIE, "enhance", dive, "-o", tmp_path / "out"]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    endings = sorted(process.communicate(timeout=120)[0].splitlines()[-1].strip() for process in processes)
    assert endings == ["22 photos already done", "22 photos corrected"]
    assert [process.returncode for process in processes] == [0, 0]


def test_a_batch_is_stopped_within_a_clip_and_carries_on_later(dive, tmp_path, reef):
    for name in ("c.mp4", "d.mp4"):
        with av.open(str(dive / name), "w") as file:
            video = file.add_stream("libx264", 25, width=96, height=64)
            for frame in (*[av.VideoFrame.from_ndarray(reef()) for _ in range(6)], None):
                file.mux(video.encode(frame))
    out = tmp_path / "out"
    jobs = plan_jobs([dive], out)
    looks = Looks(Sheet().set(lock=True), sources(jobs), output=out)
    stopped = Batch(looks, out, on_frame=lambda job, seconds: stopped.stop())
    assert [outcome.status for outcome in stopped.run(jobs)] == ["corrected"] * 2 + ["stopped"] * 2
    assert not list(out.glob("*.mp4"))
    assert [outcome.status for outcome in Batch(looks, out).run(jobs)] == ["already done"] * 2 + ["corrected"] * 2


@pytest.mark.parametrize("outcome", [SystemExit(0), ImportError("a library was loading")])
def test_an_interrupt_that_a_library_swallows_still_counts(monkeypatch, outcome):
    def app():
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGTERM)
        raise outcome

    monkeypatch.setattr("uie_lightning.cli.commands.app", app)
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        with pytest.raises(SystemExit, match="130"):
            cli.main()
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def test_the_start_benchmark_times_whole_commands(uie, dive, tmp_path):
    uie("bench", "start", dive / "a.png", "--repeats", 1, "--json", tmp_path / "rows.json")
    (row,) = json.loads((tmp_path / "rows.json").read_text())
    assert row["name"] == "a" and row["value"] > row["baseline_value"] > 0 and row["peak_mb"] > 0
