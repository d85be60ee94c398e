"""The page in headless Chromium. Every test also checks that it logs nothing and requests nothing."""

import io
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


@pytest.fixture
def open_page(browser, report):
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    complaints, requests = [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))

    def open_report(**options):
        page.goto(report(**options).path.as_uri())
        return page

    yield open_report
    assert complaints == []
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    page.close()


def shown_at(frame, *fractions):
    """Which of the fixture's three pictures is on screen at each fraction of the frame's width."""
    picture = Image.open(io.BytesIO(frame.screenshot())).convert("RGB")
    pixels = (picture.getpixel((int(x * picture.width), picture.height // 4)) for x in fractions)
    return [("output", "reference", "input")[np.argmax(pixel)] for pixel in pixels]


def drag(page, frame, start, end):
    frame.scroll_into_view_if_needed()
    box = frame.bounding_box()
    y = box["y"] + box["height"] / 3
    page.mouse.move(box["x"] + start * box["width"], y)
    page.mouse.down()
    page.mouse.move(box["x"] + end * box["width"], y)
    page.mouse.up()


def card_names(page):
    return page.locator("#cards figcaption button")


def test_the_slider_follows_the_mouse_and_the_keyboard(make_run, open_page):
    make_run("a", "a", [20, 21], names=["1.jpg", "2.jpg"], pictures=True)
    page = open_page()
    frame = page.locator("#cards .compare").first
    assert shown_at(frame, 0.3, 0.7) == ["input", "output"]
    drag(page, frame, 0.5, 0.85)
    assert shown_at(frame, 0.7, 0.95) == ["input", "output"]
    frame.locator("input").press("Home")
    assert shown_at(frame, 0.3, 0.7) == ["output", "output"]
    page.select_option("#left", label="Reference")
    assert shown_at(frame, 0.3, 0.7) == ["reference", "output"]


def test_sorting_moves_only_measured_rows_and_leaves_blanks_last(make_run, open_page):
    for name, psnr in (("a", 9), ("b", 30), ("c", 20)):
        make_run(name, name, {"psnr": [psnr], "ciede2000": [psnr]}, inputs={"psnr": [25]})
    make_run("d", "d", [99], dataset="uieb", ids=[5])
    table = open_page(published=["pcafa_ablation"]).locator("#scores table").first
    published = ["w/o AGSM", "w/o ACRAM", "w/o FSSAM", "PCAFA-Net"]
    for heading, order in (("PSNR", "bcad"), ("PSNR", "acbd"), ("CIEDE2000", "acbd"), ("Method", "abcd")):
        table.get_by_role("button", name=heading).first.click()
        expect(table.locator("tbody th.label")).to_have_text(["Input (unchanged)", *order, *published])


def test_the_worst_come_first_in_each_scores_own_direction(make_run, open_page):
    scores = {"psnr": [21, 19, 25], "niqe": [float("nan"), 3, 9]}
    make_run("a", "a", scores, inputs={"psnr": [10, 12, 24]}, pictures=True)
    page = open_page()
    expect(card_names(page)).to_have_text(["1.png", "0.png", "2.png"])
    page.select_option("#order", "gain")
    expect(card_names(page)).to_have_text(["2.png", "1.png", "0.png"])
    page.select_option("#order", "best")
    page.select_option("#metric", label="NIQE")
    expect(card_names(page)).to_have_text(["1.png", "2.png", "0.png"])


def test_zoom_and_pan_move_every_picture_together(make_run, open_page):
    make_run("a", "a", [20, 21], pictures=True)
    page = open_page()
    card_names(page).first.click()
    frame = page.locator("#stage .frame")
    page.click("#zoom-in")
    drag(page, frame, 0.2, 0.3)
    placements = page.locator("#viewer img").evaluate_all(
        """images => images.map(image => {
            const [inner, outer] = [image, image.parentNode].map(node => node.getBoundingClientRect());
            return [inner.width / outer.width, (inner.left - outer.left) / outer.width];
        })"""
    )
    assert placements == [pytest.approx([2, -0.4], abs=0.01)] * 5
    page.mouse.wheel(0, -300)
    expect(page.locator("#zoom-reset")).to_have_text("4.0×")
    page.locator("#strip button").last.click()
    assert shown_at(frame, 0.3, 0.7) == ["input", "reference"]
    page.keyboard.press("ArrowRight")
    expect(page.locator("#viewer-name")).to_contain_text("1.png")
    page.keyboard.press("Escape")
    expect(page.locator("#viewer")).to_be_hidden()


def test_names_stay_text(make_run, open_page):
    names = ["<b>.png", "=1+1.png", "</script><b>.png", "\"'><!--<b>.png"]
    make_run("a", "<b>a", [1, 2, 3, 4], names=names, dataset="<b>set", inputs={"psnr": [0] * 4}, backbone="<b>")
    page = open_page(title="<b>title")
    page.click("#image-scores summary")
    expect(page.locator("#image-table tbody th")).to_have_text(names)
    expect(page.locator("h1")).to_have_text("<b>title")
    expect(page.locator("b")).to_have_text(["<b>a"])
    expect(page.locator("#gallery-caption")).to_contain_text("no pictures")


def test_400_images_by_10_methods_show_a_page_at_a_time(make_run, open_page):
    first = make_run("0", "m0", range(400), pictures=True)
    pictures = {"output": str(first / "pictures/output")}
    for method in range(1, 10):
        make_run(str(method), f"m{method}", np.arange(400) + method, pictures=pictures)
    page = open_page(gallery_images=400)
    expect(page.locator("#page")).to_have_text("1–12 of 400")
    expect(page.locator("img")).to_have_count(24)
    page.click("#page-next")
    expect(card_names(page).first).to_have_text("12.png")
    page.click("#image-scores summary")
    expect(page.locator("#image-table tbody tr")).to_have_count(400)
    page.fill("#search", "399")
    card_names(page).click()
    expect(page.locator("#strip img")).to_have_count(12)
