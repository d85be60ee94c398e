import io
import signal
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

import cv2
import numpy as np
import psutil
import pytest
from PIL import Image

from uie_lightning.enhance.sheet import SHEET_NAME
from uie_lightning.errors import UserError
from uie_lightning.media.photo_reader import read_photo
from uie_lightning.preview.dive import Dive
from uie_lightning.preview.server import serving

CHANGE = {"files": None, "values": {"warmth": 0.5}}


def test_it_listens_on_loopback_and_answers_only_its_own_link_host_and_origin(serve, dive):
    served = serve(dive)
    port, root = served.address.port, served.address.path
    listening = [one for one in psutil.Process().net_connections() if one.status == "LISTEN" and one.laddr.port == port]
    assert [one.laddr.ip for one in listening] == ["127.0.0.1"]
    for path in ("/", "/dive", "/tile/0", f"{root[:-2]}/dive", f"{root[:-1]}x/", f"{serve(dive).address.path}dive"):
        assert served.send(path).status == 403
    strangers = [{"Host": f"other.invalid:{port}"}, {"Origin": "http://other.invalid"}, {"Origin": "null"}]
    for headers in [*strangers, {"Origin": f"http://127.0.0.1:{port + 1}"}]:
        assert served.send("tile/0", headers=headers).status == served.send("change", CHANGE, headers).status == 403
    assert not served.output.exists()
    assert served.send("change", CHANGE, {"Origin": f"http://127.0.0.1:{port}"}).status == 200
    assert "default-src 'none'" in served.send("").getheader("Content-Security-Policy")


def test_it_serves_only_the_files_that_it_was_given(serve, dive):
    served = serve(dive / "a.png")
    for path in ("tile/1", "tile/-1", "tile/b.png", "view/1?side=99", "../server.py", "..%2Fserver.py", "b.png"):
        assert served.send(path).status in (400, 404)
    for values in ({"model": str(dive / "b.png")}, {"lock": [str(dive / "b.png")]}, {"white_in": "b.png"}, {}, [1]):
        assert served.send("change", {"files": None, "values": values}).status == 400
    assert "between" in served.change(None, warmth=7)["refusal"]
    assert not served.output.exists()


@pytest.mark.parametrize(
    "values",
    [
        {"tint": 0.01},
        {"red": 0.6, "warmth": 0.3, "strength": 0.8, "white": {"region": [0.4, 0.5], "file": 0}},
        {"lock": True, "exposure": -0.5},
        {"model": "rghs", "saturation": 0.2},
    ],
)
def test_what_is_shown_is_what_the_page_and_the_command_write(serve, uie, reef, tmp_path, values):
    photo, tags = tmp_path / "dive/turned.jpg", Image.Exif()
    photo.parent.mkdir()
    tags[0x112] = 6
    Image.fromarray(reef(1700, 1100)).save(photo, quality=95, exif=tags)
    served = serve(photo.parent)
    assert "refusal" not in served.change(None, **values)
    moving = served.pixels("view/0?side=800")
    shown = served.pixels("detail/0?side=800&left=0&top=0&right=1100&bottom=1700")
    crop = served.pixels("detail/0?side=800&left=100&top=900&right=400&bottom=1100")
    assert served.write()["summary"] == ["1 photo corrected"]
    written = read_photo(served.output / photo.name).pixels
    assert np.array_equal(cv2.resize(written, shown.shape[1::-1], interpolation=cv2.INTER_AREA), shown)
    assert np.array_equal(written[900:1100, 100:400], crop)
    # The quick picture under a moving slider is reduced first, so it misses how single pixels clip.
    assert cv2.absdiff(moving, shown).mean() < (3 if "model" in values else 2)
    tile = np.asarray(Image.open(io.BytesIO(served.send("tile/0").body)))
    assert cv2.absdiff(cv2.resize(written, tile.shape[1::-1], interpolation=cv2.INTER_AREA), tile).mean() < 4
    uie("enhance", photo.parent, "-o", tmp_path / "again", "--controls", served.output / SHEET_NAME)
    assert (tmp_path / "again" / photo.name).read_bytes() == (served.output / photo.name).read_bytes()


def test_a_moving_slider_shows_what_saving_it_gives_and_saves_nothing(serve, dive):
    served = serve(dive)
    plain, moving = served.pixels("view/1?side=400"), served.pixels("view/1?side=400&exposure=1")
    assert moving.mean() > plain.mean() + 10 and not served.output.exists()
    served.change([1], exposure=1)
    assert np.array_equal(served.pixels("view/1?side=400"), moving)


def test_adjustments_survive_a_restart_and_leave_the_inputs_and_other_dives_alone(serve, dive, uie):
    before = {file: file.read_bytes() for file in dive.iterdir()}
    serve(dive / "a.png").change([0], warmth=0.4)
    served = serve(dive / "b.png", dive / "c.png")
    served.change([0], warmth=0.1, tint=0.3)
    assert "replaced 1" in served.change(None, warmth=-0.2)["notes"][0]
    assert served.sheet().entries == {"": {"warmth": -0.2}, "a.png": {"warmth": 0.4}, "b.png": {"tint": 0.3}}
    again = serve(dive)
    state = again.ask("dive")
    assert [state["looks"][place]["warmth"] for place in state["lookOf"]] == [0.4, -0.2, -0.2]
    assert not state["canUndo"]
    again.change([0, 2], lock=True)
    again.write()
    assert "3 photos already done" in uie("enhance", dive, "-o", again.output).output
    again.change([1], tint=0)
    assert again.ask("written") == {"files": [0, 2]} and "b.png" not in again.sheet().entries
    assert {file: file.read_bytes() for file in dive.iterdir()} == before


def test_an_edit_of_the_file_and_its_comments_are_kept(serve, dive):
    served = serve(dive)
    served.change(None, tint=0.1)
    (served.output / SHEET_NAME).write_text(text := "red: 0.5  # Too red at depth\n")
    served.change([0], exposure=1)
    assert served.sheet().entries == {"": {"red": 0.5}, "a.png": {"exposure": 1}}
    assert (served.output / "uie-controls.commented.yaml").read_text() == text
    (served.output / SHEET_NAME).write_text("rde: 0.5\n")
    assert "did you mean red" in served.change([0], exposure=2)["refusal"]
    assert (served.output / SHEET_NAME).read_text() == "rde: 0.5\n"


def test_a_white_that_cannot_work_is_not_saved_and_a_foreign_output_is_kept(serve, dive):
    Image.new("RGB", (40, 40)).save(dive / "night.png")
    served = serve(dive)
    served.change(None, model="identity")
    assert "too dark" in served.change(None, white={"region": [0.5, 0.5], "file": 3})["refusal"]
    assert served.sheet().entries == {"": {"model": "identity"}}
    (served.output / "a.png").write_text("mine")
    (outcome,) = served.write([0])["outcomes"]
    assert "uie enhance with --overwrite" in outcome["messages"][0] and (served.output / "a.png").read_text() == "mine"


def test_the_default_output_lies_outside_the_inputs(dive, monkeypatch):
    for place in (dive.parent, dive):
        monkeypatch.chdir(place)
        assert Dive([dive]).output.resolve() == dive.resolve().with_name("dive-corrected")


def test_a_command_that_cannot_work_says_why(serve, dive):
    with pytest.raises(UserError, match="no such file"):
        Dive([dive / "missing.jpg"])
    with pytest.raises(UserError, match="choose another output folder"):
        Dive([dive], dive)
    served = serve(dive)
    with pytest.raises(UserError, match="leave out --port"), serving(served.routes, port=served.address.port):
        pass


@pytest.mark.skipif(sys.platform == "win32", reason="sends Ctrl-C as a signal")
def test_the_command_shows_a_picture_without_pytorch_and_ends_quietly(dive):
    script = "import sys; sys.modules['torch'] = None; from uie_lightning.cli import main; main()"
    command = [sys.executable, "-c", script, "preview", dive, "--no-open"]
    with subprocess.Popen(command, cwd=dive.parent, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        try:
            with build_opener(ProxyHandler({})).open(run.stdout.readline().strip() + "tile/0") as response:
                assert Image.open(response).size == (300, 200)
        finally:
            run.send_signal(signal.SIGINT)
        assert (run.communicate()[1], run.returncode) == ("", 0)
    assert list(dive.parent.iterdir()) == [dive]
