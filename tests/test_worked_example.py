import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[1] / "experiments/own_method/run.sh"


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("bash")), reason="needs bash and pdflatex")
def test_a_new_method_reaches_a_figure_and_a_compiled_table(tmp_path):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    subprocess.run(["bash", SCRIPT, "data.scenes=12"], cwd=tmp_path, env=os.environ | {"PATH": path}, check=True)
    runs = [json.loads(path.read_text()) for path in sorted(tmp_path.glob("outputs/paper/clearwater-*/results.json"))]
    assert [run["seed"] for run in runs] == [0, 1, 2]
    assert all(run["scores"]["psnr"]["mean"] > run["input_scores"]["psnr"]["mean"] + 1 for run in runs)
    table = (tmp_path / "table.tex").read_text().partition("\\begin{tabular}")[2]
    assert table.index("ToneField") < table.index("ClearWater (ours)")
    assert (tmp_path / "paper.pdf").stat().st_size > (tmp_path / "figure.pdf").stat().st_size / 2
