import csv
import shutil
import subprocess

import numpy as np
import pytest
import yaml
from PIL import Image

from uie_lightning.metrics.results import ImageScores, ScoredImage
from uie_lightning.report.writing import write_report
from uie_lightning.results.files import write_results

PROTOCOL = {"image_size": 256, "uiqm_variant": "funie_gan"}
CURVE = "epoch,step,train/loss,val/psnr\n,0,,\n0,1,0.5,\n0,1,,18\n1,2,0.4,19\n"
COLOURS = {"input": (0, 90, 200), "output": (220, 60, 20), "reference": (40, 200, 40)}


def scores_at(columns, position):
    values = {metric: float(column[position]) for metric, column in columns.items()}
    return ImageScores(values, {metric: "too flat" for metric, value in values.items() if np.isnan(value)})


@pytest.fixture
def make_run(tmp_path):
    """Writes a run folder below tmp_path/runs. Scores are {metric: one value an image}, or just the PSNRs.

    `seen` lists the positions of the images that the model was trained on.
    """

    def make(folder, method, scores, *, inputs=None, names=None, ids=None, groups=None, config=None, **details):
        seen, metrics, curve = details.pop("seen", ()), details.pop("metrics", ()), details.pop("curve", False)
        folder = tmp_path / "runs" / folder
        scores = scores if isinstance(scores, dict) else {"psnr": scores}
        ids = ids or range(len(next(iter(scores.values()))))
        names = names or [f"{number}.png" for number in ids]
        images = [
            ScoredImage(
                name,
                f"{number:064x}",
                groups and groups[i],
                scores_at(scores, i),
                inputs and scores_at(inputs, i),
                i in seen,
            )
            for i, (name, number) in enumerate(zip(names, ids, strict=True))
        ]
        if details.get("pictures") is True:
            details["pictures"] = {role: f"pictures/{role}" for role in COLOURS}
            for role, colour in COLOURS.items():
                (folder / "pictures" / role).mkdir(parents=True)
                for name in names:
                    Image.new("RGB", (64, 48), colour).save((folder / "pictures" / role / name).with_suffix(".png"))
        dataset, protocol = details.pop("dataset", "lsui"), details.pop("protocol", PROTOCOL)
        write_results(
            folder, images, method=method, dataset=dataset, protocol=protocol, details=details, metrics=metrics
        )
        if curve:
            (folder / "logs").mkdir()
            (folder / "logs/metrics.csv").write_text(CURVE)
        if config:
            (folder / "config.yaml").write_text(yaml.safe_dump(config))
        return folder

    return make


@pytest.fixture
def report(tmp_path):
    """Reports on everything `make_run` wrote, and returns a reader of the four files."""

    class Report:
        def __init__(self, **options):
            self.path = tmp_path / "report.html"
            self.problems = write_report([tmp_path / "runs"], self.path, **options)

        def text(self, suffix):
            return self.path.with_suffix(suffix).read_text(encoding="utf-8")

        def rows(self, **wanted):
            rows = csv.DictReader(self.text(".csv").splitlines())
            return [row for row in rows if wanted.items() <= row.items()]

        def row(self, **wanted):
            (row,) = self.rows(**wanted)
            return row

    return Report


@pytest.fixture
def compile_latex(tmp_path):
    """Compiles a document with this body in tmp_path, and returns the log."""
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex on PATH")

    def run(body):
        preamble = r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}"
        (tmp_path / "paper.tex").write_text(rf"{preamble}\begin{{document}}Text.{body}\end{{document}}")
        done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper.tex"], cwd=tmp_path, capture_output=True)
        log = done.stdout.decode(errors="replace")
        assert done.returncode == 0, log
        return log

    return run
