import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from uie_lightning.errors import UserError
from uie_lightning.report.insets import place_inset


@pytest.fixture
def study(make_run):
    names = ["a.jpg", "b.jpg", "c.jpg", "d.jpg", "e.jpg"]
    common = {"names": names, "pictures": True, "inputs": {"psnr": [11, 12, 13, 14, 15]}, "curve": True}
    make_run("x", "x", {"psnr": [20, 30, 10, 25, 22], "niqe": [1, 2, 3, 4, 5]}, parameters=10, **common)
    make_run("y", "_$y^$", {"psnr": [21, 29, 40, 5, 23], "niqe": [2, 1, 5, 6, 7]}, parameters=9000, **common)


@pytest.fixture
def draw(uie, tmp_path, monkeypatch):
    """Runs the command, and gives back its result with the texts and the canvas that it saved."""
    saved, savefig = [], Figure.savefig
    monkeypatch.setattr(Figure, "savefig", lambda self, *a, **k: (saved.append(self), savefig(self, *a, **k)))

    def run(*options, name="figure.pdf"):
        result = uie("figure", tmp_path / "runs", "-o", tmp_path / name, *options)
        assert result.exit_code == 0, result.output
        result.canvas, *result.panels = saved[-1].axes
        result.texts = [text.get_text() for text in result.canvas.texts]
        result.rows = [text for text in result.texts if text.endswith(".jpg")]
        return result

    return run


@pytest.mark.parametrize(
    ("options", "rows", "rule"),
    [
        ((), "bed", "mean PSNR of the methods shown"),
        (("--by", "x"), "bec", "PSNR of x"),
        (("--by", "input", "--row", "25%"), "b", "PSNR of Input"),
        (("--score", "niqe", "--method", "x"), "ace", "NIQE of x"),
        (("--row", "d", "--row", "a.png@0.2,0.9", "--row", "Worst", "--by", "x"), "dac", "PSNR of x"),
    ],
)
def test_rows_are_named_or_follow_the_rule_that_the_figure_states(study, draw, options, rows, rule):
    drawn = draw(*options)
    assert drawn.rows == [f"{stem}.jpg" for stem in rows]
    assert f"ranked by the {rule}," in drawn.stdout
    assert rule in " ".join(drawn.texts)


def test_columns_stand_in_the_chosen_order_with_their_own_scores(study, draw):
    drawn = draw("--method", "x=Ours", "--method", "_$y^$", "--row", "c", "--no-note")
    assert drawn.texts[:4] == ["Input", "Ours", "_$y^$", "Reference"]
    assert drawn.texts[4:-2] == ["13.00", "10.00", "40.00", "PSNR (dB)", "3.00", "5.00", "NIQE"]
    assert [text.get_text() for text in drawn.canvas.texts if text.get_weight() == "bold"] == ["40.00", "3.00"]


def test_a_png_has_the_printed_width_and_each_picture_with_its_inset_in_its_column(study, draw, tmp_path):
    marked = Image.new("RGB", (64, 48), (220, 60, 20))
    marked.paste((255, 255, 0), (6, 4, 20, 15))
    marked.save(tmp_path / "runs/x/pictures/output/a.png")
    drawn = draw("--method", "x", "--row", "a@0.2,0.2", "--width", "3", "--dpi", "200", name="figure.png")
    picture = Image.open(tmp_path / "figure.png").convert("RGB")
    assert (picture.width, round(picture.info["dpi"][0])) == (600, 200)
    centres = [np.reshape(image.get_extent(), (2, 2)).mean(axis=1) * 200 for image in drawn.canvas.images]
    blue, red, yellow, green = (0, 90, 200), (220, 60, 20), (255, 255, 0), (40, 200, 40)
    assert [picture.getpixel((int(x), int(y))) for x, y in centres] == [blue, blue, red, yellow, green, green]


def test_long_labels_stay_on_the_sheet(study, draw):
    canvas = draw("--method", "x=a_long_name data.scenes=8 recipe.epochs=3 lab=false", "--width", "2").canvas
    for text in canvas.texts:
        assert all(canvas.figure.bbox.contains(*corner) for corner in text.get_window_extent().corners()), text


def test_the_inset_finds_the_detail_and_does_not_cover_it():
    pixels = np.full((200, 300, 3), 90, np.uint8)
    pixels[150:190, 20:70] = np.random.default_rng(0).integers(0, 255, (10, 10, 1)).repeat(4, 0).repeat(5, 1)
    part, corner = place_inset(Image.fromarray(pixels), 3, None)
    assert 20 <= 300 * (part.left + part.side / 2) <= 70
    assert 150 <= 200 * (part.top + part.side / 2) <= 190
    assert (corner.left, corner.top, corner.side / part.side) == pytest.approx((0.55, 0, 3))


def test_a_seen_image_is_marked_and_a_missing_picture_named(make_run, draw):
    (make_run("a", "a", [20, 21], seen=[0], pictures=True) / "pictures/output/0.png").write_text("damaged")
    make_run("b", "海", [22, 23], pictures=True)
    drawn = draw("--row", "0")
    assert "20.00*" in drawn.texts
    assert "a has no readable picture of 0.png" in drawn.stderr
    assert "fonts lack some characters" in drawn.stderr


def test_curves_and_costs_plot_the_recorded_values(study, draw):
    loss, validation = draw("--kind", "curves", "--method", "x").panels
    assert loss.lines[0].get_xydata().tolist() == [[1, 0.5], [2, 0.4]]
    assert validation.lines[0].get_xydata().tolist() == [[1, 18], [2, 19]]
    (cost,) = draw("--kind", "cost", "--score", "niqe", "--score", "parameters=Size").panels
    assert (cost.get_xlabel(), cost.get_ylabel()) == ("Size", "NIQE")
    assert [line.get_xydata().tolist() for line in cost.lines[1:]] == [[[10, 3]], [[9000, 4.2]]]


def test_a_pdf_is_repeatable_has_no_type_3_font_and_never_replaces_the_paper(study, draw, tmp_path, compile_latex):
    draw("--row", "a")
    first = (tmp_path / "figure.pdf").read_bytes()
    draw("--row", "a")
    assert (tmp_path / "figure.pdf").read_bytes() == first
    assert b"/Type3" not in first
    compile_latex(r"\includegraphics[width=\linewidth]{figure}")
    Image.new("RGB", (4, 4)).save(tmp_path / "photo.png")
    for name in ("paper.pdf", "photo.png"):
        with pytest.raises(UserError, match=f"{name} exists and is not from `uie figure`"):
            draw(name=name)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--row", "z.png"), "No test image is called 'z.png'.*such as 'a.jpg'"),
        (("--row", "a@120,80"), "from 0 to 1"),
        (("--by", "z"), "No method is called 'z'"),
        (("--kind", "cost", "--method", "x"), "needs two methods"),
        (("--kind", "curves", "--row", "a"), "has none"),
        (("-o", "figure.jpg"), "must end in .pdf or .png"),
    ],
)
def test_bad_input_is_named(study, draw, options, message):
    with pytest.raises(UserError, match=message):
        draw(*options)


def test_runs_without_pictures_or_curves_say_so(make_run, draw):
    make_run("a", "a", [20])
    with pytest.raises(UserError, match="no pictures"):
        draw()
    with pytest.raises(UserError, match="No run has a learning curve"):
        draw("--kind", "curves")
