import numpy as np
import pytest
from PIL import Image
from scipy.interpolate import RegularGridInterpolator

from uie_lightning.enhance import enhance
from uie_lightning.enhance.cube_file import lattice, read_cube, write_cube
from uie_lightning.enhance.sheet import SHEET_NAME
from uie_lightning.errors import UserError
from uie_lightning.media.photo_reader import read_photo
from uie_lightning.weights.store import load_model


@pytest.fixture
def survey(tmp_path, reef):
    """Crops of one seabed, each sharing half of itself with the next."""
    seabed = (reef(320, 90) * np.linspace(0.6, 1.15, 320)[:, None]).astype(np.uint8)
    (tmp_path / "survey").mkdir()
    for index in range(3):
        Image.fromarray(seabed[:, 80 * index : 80 * index + 160]).save(tmp_path / f"survey/{index}.png")
    return tmp_path / "survey"


def pixels_of(path):
    return read_photo(path).pixels.astype(int)


def seam(first, second):
    return np.abs(pixels_of(first)[:, 80:] - pixels_of(second)[:, :80]).mean()


@pytest.mark.parametrize("model", ["tonefield-uieb", "rghs"])
def test_a_locked_set_has_no_seams(uie, survey, tmp_path, model):
    free, locked = tmp_path / "free", tmp_path / "locked"
    uie("enhance", survey, "-o", free, "--model", model)
    white = "--white", "0.5,0.5", "--white-in", survey / "2.png"
    uie("enhance", survey, "-o", locked, "--model", model, "--lock", "--red", 0.8, *white)
    assert seam(free / "0.png", free / "1.png") > 3
    assert seam(locked / "0.png", locked / "1.png") == seam(locked / "1.png", locked / "2.png") == 0
    assert np.abs(pixels_of(locked / "1.png") - pixels_of(survey / "1.png")).mean() > 10


def test_more_files_keep_the_look_even_with_overwrite(uie, survey, tmp_path):
    out = tmp_path / "out"
    uie("enhance", survey / "0.png", "-o", out, "--lock")
    first = pixels_of(out / "0.png")
    output = uie("enhance", survey, "-o", out, "--lock").output
    assert "look kept in" in output and "1 photo already done" in output
    assert seam(out / "0.png", out / "1.png") == 0
    uie("enhance", survey, "-o", out, "--lock", "--overwrite")
    assert np.array_equal(pixels_of(out / "0.png"), first)
    next(out.glob(".uie-look-*")).unlink()
    assert "other settings (lock)" in uie("enhance", survey, "-o", out, "--lock").output


def test_a_reference_picture_gives_its_own_correction_to_the_set(uie, survey, tmp_path):
    uie("enhance", survey, "-o", tmp_path / "out", "--lock-to", survey / "2.png")
    errors = [
        np.abs(pixels_of(tmp_path / "out" / name) - enhance(read_photo(survey / name).pixels)).mean()
        for name in ("0.png", "2.png")
    ]
    assert errors[1] < errors[0] / 2
    with pytest.raises(UserError, match=r"9\.png: no such file"):
        uie("enhance", survey, "-o", tmp_path / "other", "--lock-to", survey / "9.png")


def test_a_locked_set_refuses_a_white_in_every_picture(uie, survey, tmp_path):
    with pytest.raises(UserError, match="--white-in"):
        uie("enhance", survey, "-o", tmp_path / "out", "--lock", "--white", "0.5,0.5")


def test_a_file_that_leaves_the_set_does_not_shape_its_look(uie, survey, tmp_path):
    uie("enhance", survey, "-o", tmp_path / "plain", "--lock")
    Image.new("RGB", (160, 90), (70, 130, 140)).save(survey / "topside.png")
    (survey / "damaged.png").write_text("not a photo")
    (tmp_path / "c.yaml").write_text("lock: true\nfiles:\n  topside.png: {lock: false}")
    assert "1 photo failed" in uie("enhance", survey, "-o", tmp_path / "out", "--controls", tmp_path / "c.yaml").output
    assert np.array_equal(pixels_of(tmp_path / "out/1.png"), pixels_of(tmp_path / "plain/1.png"))


def test_an_exported_table_repeats_a_locked_run(uie, survey, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    (out / SHEET_NAME).write_text("lock: true\nwarmth: 0.3\nfiles:\n  1.png: {exposure: -0.5}")
    uie("enhance", survey, "-o", out)
    for footage, name in ((survey, "0.png"), (survey / "1.png", "1.png")):
        uie("export", footage, "-o", tmp_path / "site.cube", "--controls", out / SHEET_NAME, "--overwrite")
        uie("enhance", survey, "-o", tmp_path / "again", "--model", tmp_path / "site.cube", "--update")
        assert np.abs(pixels_of(tmp_path / "again" / name) - pixels_of(out / name)).mean() < 0.6


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.uint8, 1 / 255), (np.uint16, 2e-3)])
@pytest.mark.parametrize(("points", "size"), [(2, (1, 40_000)), (17, (1100, 1100))])
def test_a_table_is_interpolated_trilinearly(tmp_path, dtype, tolerance, points, size):
    random, white = np.random.default_rng(0), np.iinfo(dtype).max
    colours = 0.9 * lattice(points)[..., [1, 2, 0]] ** 2 + 0.05 * random.random((points,) * 3 + (3,))
    write_cube(colours, tmp_path / "a.cube")
    pixels = random.integers(white, size=(*size, 3), dtype=dtype, endpoint=True)
    pixels[0, :8] = lattice(2).reshape(8, 3) * white
    wanted = RegularGridInterpolator([np.linspace(0, white, points)] * 3, colours)(pixels[::50, :, ::-1].astype(float))
    assert np.abs(enhance(pixels, tmp_path / "a.cube")[::50] / white - wanted).max() < tolerance * (
        1 + 2 * (points == 2)
    )


def test_a_table_is_not_called_damaged_where_a_network_is_needed(tmp_path):
    write_cube(lattice(2), tmp_path / "a.cube")
    with pytest.raises(UserError, match="is a colour table"):
        load_model(tmp_path / "a.cube")


CORNERS = "0 0 0\n1 0 0\n0 1 0\n1 1 0\n0 0 1\n1 0 1\n0 1 1\n1 1 1\n"


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (f'\ufeff# Récif\nTITLE "No. #2"\n\nLUT_3D_SIZE 2\n{CORNERS}'.replace("\n", "\r\n"), (40, 100, 200)),
        (f"LUT_3D_SIZE 2\nDOMAIN_MIN 0 0 0\nDOMAIN_MAX 2 1 4\n{CORNERS}".replace(" ", "\t"), (20, 100, 50)),
        (f"LUT_3D_SIZE 2\nLUT_3D_INPUT_RANGE 0.0 2.0\n{CORNERS}", (20, 50, 100)),
        ("LUT_1D_SIZE 2\n1 0 0\n0 5e-1 1\n", (215, 50, 200)),
        (f"LUT_1D_SIZE 2\nLUT_3D_SIZE 2\nLUT_3D_INPUT_RANGE 0 2\n0 0 0\n1 2 1\n{CORNERS}", (20, 100, 100)),
    ],
)
def test_the_tables_of_video_editors_are_read(tmp_path, text, wanted):
    (tmp_path / "a.CUBE").write_bytes(text.encode())
    assert tuple(enhance(np.full((1, 1, 3), (40, 100, 200), np.uint8), tmp_path / "a.CUBE")[0, 0]) == wanted


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no LUT_3D_SIZE"),
        ("LUT_3D_SIZE 2\n0 0 0", "3 numbers where its size asks for 24"),
        ("LUT_3D_SIZE 9999", "above the limit"),
        ("LUT_3D_SIZE 2\n" + CORNERS.replace("1 1 1", "1 nan 1"), "not finite"),
        ("LUT_3D_SIZE 2\n" + CORNERS.replace("1 1 1", "1 0,5 1"), "0,5"),
        (f"LUT_3D_SIZE 2\nLUT_IN_VIDEO_RANGE\n{CORNERS}", "LUT_IN_VIDEO_RANGE is not supported"),
    ],
)
def test_a_table_that_would_be_misread_is_refused(tmp_path, text, cause):
    (tmp_path / "a.cube").write_text(text)
    with pytest.raises(UserError, match=rf"a\.cube: .*{cause}"):
        read_cube(tmp_path / "a.cube")


def test_a_later_run_follows_the_lock_unasked(uie, survey, tmp_path):
    late = sorted(survey.iterdir())[0]
    held = late.rename(tmp_path / late.name)
    uie("enhance", survey, "-o", tmp_path / "out", "--lock", "--red", 0.7)
    held.rename(late)
    assert uie("enhance", survey, "-o", tmp_path / "out").exit_code == 0
    unasked = (tmp_path / "out" / late.name).read_bytes()
    uie("enhance", survey, "-o", tmp_path / "out", "--lock", "--red", 0.7, "--overwrite")
    assert (tmp_path / "out" / late.name).read_bytes() == unasked


def test_a_file_name_is_not_taken_for_the_output_folder(uie, survey, tmp_path):
    with pytest.raises(UserError, match="-o names a folder"):
        uie("enhance", survey, "-o", tmp_path / "fixed.jpg")
