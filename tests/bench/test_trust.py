import json

import numpy as np
import pytest
from PIL import Image

from uie_lightning.bench.trust import measures
from uie_lightning.bench.trust.scenes import charts_under_water


def adding(*levels):
    return lambda picture: (picture + np.array(levels)).clip(0, 255).astype(np.uint8)


def test_black_lift_reads_the_dark_pixels_in_the_worst_channel():
    picture = np.array([[[2, 3, 4], [255, 255, 255]]], np.uint8)
    assert measures.black_lift(adding(1, -3, 9), picture) == 9
    assert np.isnan(measures.black_lift(adding(1, 1, 1), picture[:, 1:]))


def test_violet_counts_only_where_the_model_adds_it():
    picture = np.array([[[90, 90, 90], [150, 60, 150], [20, 90, 120], [120, 90, 50]]], np.uint8)
    assert measures.new_violet(adding(0, 0, 0), picture) == 0
    assert measures.new_violet(adding(8, 0, 8), picture) == 50


def test_a_model_that_undoes_exposure_has_no_drift():
    picture = np.full((4, 4, 3), (50, 150, 200), np.uint8)
    assert measures.exposure_drift(lambda image: (image * (200 / image.max())).round().astype(np.uint8), picture) == 0
    assert measures.exposure_drift(adding(0, 0, 0), picture) > 5


def test_generated_patches_lie_on_the_chart():
    picture, patches = next(charts_under_water())
    greys = [picture[int(patch.y * len(picture)), int(patch.x * len(picture)), 1] for patch in patches[-6:]]
    assert len(patches) == 24
    assert (np.diff(np.array(greys, int)) < 0).all()


def test_the_command_runs_on_what_there_is_and_names_the_rest(uie, tmp_path):
    (tmp_path / "SQUID").mkdir()
    Image.new("RGB", (40, 30), (0, 200, 200)).save(tmp_path / "SQUID/a.png")
    (tmp_path / "squid_boards.csv").write_text("name,x,y\na.png,0.5,0.5\n")
    files = "--json", tmp_path / "rows.json", "--sheets", tmp_path / "sheets"
    result = uie("trust", "--model", "tonefield-uieb", "--data", tmp_path, *files)
    rows = {(row["check"], row["pictures"]): row["results"] for row in json.loads(files[1].read_text())}
    assert rows["White boards, degrees", "SQUID"]["input"]["mean"] == pytest.approx(35.26, abs=0.01)
    assert rows["Lift of black, levels", "generated"]["tonefield-uieb"]["mean"] > 5
    assert rows["Lift of black, levels", "transect"] == {}
    assert "35.3!" in result.output and "transect" in result.output.partition("not checked")[2]
    assert [path.name for path in files[3].iterdir()] == ["SQUID.png"]
