import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]


def test_the_wheel_is_whole_and_every_command_runs_from_it_in_silence(tmp_path, tiny, write_pictures):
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
    environment = os.environ | {"PYTHONPATH": str(site)}

    def run(*arguments):
        done = subprocess.run([sys.executable, *arguments], cwd=tmp_path, env=environment, capture_output=True)
        assert (done.returncode, done.stderr.decode().strip()) == (0, "")

    run("-m", "uie_lightning.train", *tiny, "logger=offline", "model=from_wheel", "recipe=pcafa_small")
    (checkpoint,) = tmp_path.glob("outputs/from_wheel-*/checkpoints/best.ckpt")
    run("-m", "uie_lightning.evaluate", f"checkpoint={checkpoint}", "data=demo", tiny[0])
    write_pictures(tmp_path / "dive", ["a.jpg"], size=(300, 200))
    uie = "-c", "from uie_lightning.cli import main; main()"
    run(*uie, "enhance", "dive", "-o", "shipped")
    run(*uie, "enhance", "dive/a.jpg", "-o", "trained", "--model", checkpoint)
    run(*uie, "report", "outputs")
    assert all((tmp_path / name).stat().st_size for name in ("shipped/a.jpg", "trained/a.jpg", "report.html"))


def test_help_imports_no_heavy_library():
    script = "import sys, uie_lightning.cli.commands; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "typer" in loaded and not {"torch", "numpy", "hydra"} & set(loaded)
