import os
import re
import signal
from pathlib import Path

import pytest

from uie_lightning.errors import UserError
from uie_lightning.runs.job import compose

PAGE = Path(__file__).parents[2] / "docs" / "notebooks.md"


def test_the_notebook_page_runs_and_leaves_the_process_as_it_was(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    handlers, names = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)], {}
    for cell in re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL):
        exec(cell, names)
    assert len(list(tmp_path.glob("outputs/pcafa_small-*/results.json"))) == 2
    assert names["scores"].psnr.mean() == pytest.approx(names["run"].scores.psnr.mean())
    assert names["tested"][0]["test/psnr"] > 0 and names["trainer"].global_step > 0
    assert handlers == [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    assert Path(os.curdir).samefile(tmp_path)


@pytest.mark.parametrize("override", ["lr=1", "+lr=1"])
def test_a_mistake_is_an_exception_and_no_exit(override):
    with pytest.raises(UserError, match=r"did you mean optim\.lr"):
        compose("train", override)


def test_a_users_config_folder_is_searched(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/mine.yaml").write_text("_target_: mine.Net\nwidth: 1")
    job = compose("train", "model=mine", "recipe=short", "model.width=2", config_dir=tmp_path)
    assert (job.config.model.width, job.label("mine")) == (2, "mine recipe=short width=2")
