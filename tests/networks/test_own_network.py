import re
import subprocess
import sys
from pathlib import Path

import torch

from uie_lightning.weights.store import load_model

PAGE = Path(__file__).parents[2] / "docs" / "own-network.md"


def test_the_documented_network_trains_from_outside_the_package_and_loads_by_name(tmp_path, monkeypatch):
    page = PAGE.read_text(encoding="utf-8")
    for name, text in re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)```", page, re.DOTALL | re.MULTILINE):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    command = re.search(r"^python (-m uie_lightning.train .*)", page, re.MULTILINE)[1].split()
    brief = ["model.width=3", "data.scenes=20", "data.image_size=32", "trainer.max_steps=1", "logger=csv"]
    subprocess.run([sys.executable, *command, *brief], cwd=tmp_path, check=True, timeout=600)

    monkeypatch.syspath_prepend(tmp_path)
    model = load_model(tmp_path / "run" / "checkpoints" / "best.ckpt", network="my_network.MyNetwork")
    assert model.arguments == {"width": 3}
    assert model.network(torch.rand(1, 3, 9, 17)).shape == (1, 3, 9, 17)
