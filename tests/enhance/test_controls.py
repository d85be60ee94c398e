import av
import numpy as np
import pytest
from PIL import Image

from uie_lightning.enhance import enhance
from uie_lightning.enhance.controls import Controls, White
from uie_lightning.enhance.sheet import SHEET_NAME, Sheet
from uie_lightning.enhance.sheet_file import read_sheet, write_sheet
from uie_lightning.errors import UserError
from uie_lightning.media.photo_reader import read_photo

ALL = {"exposure": -0.4, "contrast": 0.2, "saturation": -0.3, "warmth": 0.4, "tint": -0.2, "red": 0.6}
OPTIONS = [f"--{name}={value}" for name, value in ALL.items()]
SLATE = np.s_[12:28, 22:38]


def pixels_of(path):
    return read_photo(path).pixels.astype(int)


@pytest.fixture
def slate(reef):
    pixels = reef(100, 80)
    pixels[SLATE] = 45, 150, 130
    return pixels


@pytest.mark.parametrize(
    ("control", "measure"),
    [
        ("exposure", lambda pixels: pixels.mean()),
        ("contrast", lambda pixels: pixels.std()),
        ("saturation", lambda pixels: np.ptp(pixels, axis=2).mean()),
        ("warmth", lambda pixels: (pixels @ (1, 0, -1)).mean()),
        ("tint", lambda pixels: (pixels @ (1, -2, 1)).mean()),
        ("red", lambda pixels: pixels[..., 0].mean()),
    ],
)
@pytest.mark.parametrize("model", ["tonefield-uieb", "rghs"])
def test_each_control_moves_what_it_names(reef, model, control, measure):
    usual = getattr(Controls(), control)
    less, same, more = (measure(enhance(reef(), model, **{control: usual + step})) for step in (-0.5, 0, 0.5))
    assert less + 1 < same < more - 1


def test_a_stop_of_exposure_doubles_the_light():
    brighter = enhance(np.full((4, 4, 3), 0.4), "identity", exposure=1)
    assert ((brighter + 0.055) / 0.455) ** 2.4 == pytest.approx(2, rel=0.05)


def test_less_red_changes_only_the_red_that_was_added(reef):
    full, none = enhance(reef()), enhance(reef(), red=0)
    assert np.array_equal(none[..., 0], np.minimum(full, reef())[..., 0])
    assert np.array_equal(none[..., 1:], full[..., 1:])


@pytest.mark.parametrize("white", [(0.3, 0.25), (0.23, 0.16, 0.37, 0.34)])
def test_a_slate_comes_out_neutral_and_as_bright(slate, white):
    # The correction varies across the slate, so a point is neutral where it was picked.
    picked = SLATE if len(white) == 4 else np.s_[19:21, 29:31]
    before, after = (enhance(slate, red=0.7, white=one)[picked].mean((0, 1)) for one in (None, white))
    assert np.ptp(before) > 20 and np.ptp(after) < 2.5
    assert after @ (0.21, 0.72, 0.07) == pytest.approx(before @ (0.21, 0.72, 0.07), abs=2)


@pytest.mark.parametrize("settings", [{"red": 3}, {"tint": float("nan")}, {"white": (300, 200)}, {"white": (1, 1)}])
def test_controls_that_cannot_be_met_are_refused(settings):
    with pytest.raises(UserError, match=next(iter(settings))):
        enhance(np.zeros((9, 9, 3), np.uint8), **settings)


def test_photos_clips_python_and_tables_agree(uie, tmp_path, slate):
    Image.fromarray(slate).save(tmp_path / "a.png")
    with av.open(str(tmp_path / "a.mp4"), "w") as file:
        video = file.add_stream("libx264", 25, {"crf": "1"}, width=100, height=80)
        for frame in (*[av.VideoFrame.from_ndarray(slate) for _ in range(6)], None):
            file.mux(video.encode(frame))
    options = *OPTIONS, "--white", "0.3,0.25"
    wanted = enhance(slate, white=(0.3, 0.25), **ALL).astype(int)
    assert np.abs(wanted - enhance(slate)).mean() > 10
    assert uie("enhance", tmp_path, "-o", tmp_path / "out", "--crf", 1, *options, "--white-at", 0.1).exit_code == 0
    assert np.array_equal(pixels_of(tmp_path / "out/a.png"), wanted)
    with av.open(str(tmp_path / "out/a.mp4")) as file:
        assert np.abs(next(file.decode(video=0)).to_ndarray(format="rgb24") - wanted).mean() < 5
    uie("export", tmp_path / "a.png", "-o", tmp_path / "a.cube", *options)
    assert np.abs(enhance(slate, tmp_path / "a.cube") - wanted).mean() < 5


def test_the_nearest_entry_wins_and_only_what_changed_is_updated(uie, dive, tmp_path, reef):
    out = tmp_path / "out"
    out.mkdir()
    (out / SHEET_NAME).write_text("warmth: 0.3\ntint: 0.5\nfiles:\n  A.PNG:\n    red: 0.5\n  day 3:\n    red: 0\n")
    assert "no input is named day 3" in uie("enhance", dive, "-o", out, "--tint", 0.1, "--red", 1.5).output
    assert np.array_equal(pixels_of(out / "a.png"), enhance(reef(), warmth=0.3, tint=0.1, red=0.5))
    assert "other settings (red)" in uie("enhance", dive, "-o", out, "--tint", 0.1).output
    output = uie("enhance", dive, "-o", out, "--tint", 0.1, "--update").output
    assert "1 photo corrected" in output and "1 photo already done" in output


def test_a_sheet_is_read_as_it_was_written(tmp_path):
    white = White((0.25, 0.5), tmp_path / "slate #1.mov", 2.5)
    names = ["010", "2027-01-02", "yes", "day 2/[b]: 珊瑚.JPG"]
    sheet = Sheet().set(lock=True, white=white, model=str(tmp_path / "a.cube"))
    sheet = sheet.set(names, red=1e-5, white=None, lock=(tmp_path / "a,b.jpg",), model="udcp")
    write_sheet(sheet, tmp_path / SHEET_NAME)
    assert read_sheet(tmp_path / SHEET_NAME).entries == sheet.entries
    assert str(tmp_path) not in (tmp_path / SHEET_NAME).read_text(encoding="utf-8")
    assert sheet.reset(["010"]).controls("010/a.jpg") == sheet.controls("other.jpg")
    assert sheet.reset(["010"], "white").controls("010/a.jpg").white == white


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_sheet_as_windows_saves_it_is_the_same_sheet(tmp_path, encoding):
    text = "Exposure: .5  # brighter\r\nfiles:\r\n  .\\Re\u0301cif\\:\r\n    white: [0.1, 0.2]\r\n    lock: Yes\r\n"
    (tmp_path / "c.yaml").write_bytes(text.encode(encoding))
    wanted = Controls(exposure=0.5, white=White((0.1, 0.2)), lock=True)
    assert read_sheet(tmp_path / "c.yaml").controls("récif/a.jpg") == wanted


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("red: 1\nwarmht: 0.2", "line 2: there is no control warmht; did you mean warmth"),
        ("a.jpg:\n  red: 1", "go under files:"),
        ("exposure: 0,5", "line 1: exposure must be a number such as 0.5"),
        ("saturation: 120", "line 1: saturation must be between -1 and 1"),
        ("red: 1\nred: 0", "line 2: red is given twice"),
        ("red = 1", "line 1: expected a name, a colon"),
        ("files:\n\ta.jpg: {red: 1}", "line 2: .*indent with spaces"),
        ("white_in: a.jpg", "not white itself"),
        ("white: 0,4 0,6", "line 1: white must be x,y"),
    ],
)
def test_a_mistake_in_a_sheet_is_named_with_its_line(tmp_path, text, message):
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(UserError, match=rf"c\.yaml: .*{message}"):
        read_sheet(tmp_path / "c.yaml")
