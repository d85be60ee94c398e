import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]


def test_the_wheel_is_whole_and_trains_outside_the_checkout(tmp_path, tiny):
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in ("uie_lightning", "conf"):
        shutil.copytree(CHECKOUT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    expected = {path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()}
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(CHECKOUT / file, source)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True, capture_output=True
    )
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(site)
        assert expected <= {name.replace("uie_lightning/conf/", "conf/") for name in wheel.namelist()}

    (site / "uie_lightning/conf/model/pcafa_small.yaml").rename(site / "uie_lightning/conf/model/from_wheel.yaml")
    command = [sys.executable, "-m", "uie_lightning.train", *tiny, "model=from_wheel", "recipe=pcafa_small"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}, check=True)
    assert list(tmp_path.glob("outputs/from_wheel-*/results.json"))
