"""A library turns Ctrl-C into an error of its own. Each place that carries on after errors must still stop."""

import contextlib
import signal

import pytest
import torch

from uie_lightning import train
from uie_lightning.media import photo_reader
from uie_lightning.metrics.extra import ExtraMetric
from uie_lightning.speed.verification import fast_path_fault
from uie_lightning.stopping import noting_stops, raise_if_stopped


def disguise_ctrl_c(*_):
    with contextlib.suppress(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)
    raise ImportError("the extension failed to load")


@pytest.fixture(autouse=True)
def ctrl_c_not_ignored():
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)


@pytest.mark.parametrize("overrides", [("seed=0",), ("-m", "seed=0,1")])
def test_a_run_or_sweep_ends_with_one_line(hydra_command, tiny, tmp_path, monkeypatch, capsys, overrides):
    started = []
    monkeypatch.setattr(train, "train", lambda job: disguise_ctrl_c(started.append(job)))
    with pytest.raises(SystemExit, match="130"):
        hydra_command("train", tmp_path, *overrides, *tiny)
    assert len(started) == 1
    assert capsys.readouterr().err == "Stopped. The same command carries on from the last whole epoch.\n"


@pytest.mark.parametrize("command", [("enhance", "in", "-o", "out", "--model", "udcp"), ("score", "in")])
def test_no_photo_is_blamed(uie, write_pictures, tmp_path, monkeypatch, command):
    write_pictures(tmp_path / "in", ["a.png"])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(photo_reader, "_read", disguise_ctrl_c)
    with noting_stops():
        result = uie(*command)
    assert result.exit_code == 130 and "cannot be read" not in result.output


def test_no_metric_is_blamed():
    with pytest.raises(KeyboardInterrupt), noting_stops():
        ExtraMetric("mine", disguise_ctrl_c, higher_is_better=True, needs_reference=False)


def test_no_fast_path_is_blamed():
    network = torch.nn.Conv2d(3, 3, 1)
    network.register_forward_hook(disguise_ctrl_c)
    with pytest.raises(KeyboardInterrupt), noting_stops():
        fast_path_fault(network, device=torch.device("cpu"), precision=torch.bfloat16)


def test_a_stop_ends_with_its_command():
    with pytest.raises(ImportError), noting_stops() as received:
        disguise_ctrl_c()
    raise_if_stopped()
    assert not received and signal.getsignal(signal.SIGINT) is signal.default_int_handler
