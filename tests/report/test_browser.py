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
    page = browser.new_page(viewport={"width": 1280, "height": 900}, has_touch=True)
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
    page.keyboard.press("PageDown")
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
    expect(page.locator("#cards img")).to_have_count(24)
    page.click("#page-next")
    expect(card_names(page).first).to_have_text("12.png")
    page.click("#image-scores summary")
    expect(page.locator("#image-table tbody tr")).to_have_count(400)
    page.fill("#search", "399")
    card_names(page).click()
    expect(page.locator("#strip img")).to_have_count(12)


def test_the_keyboard_zooms_pans_and_never_loses_its_place(make_run, open_page):
    make_run("a", "a", range(26), pictures=True)
    page = open_page()
    focused, press = page.locator(":focus"), page.keyboard.press

    def pan():
        return page.locator("#viewer").evaluate(
            "node => ['--pan-x', '--pan-y'].map(name => Math.round(parseFloat(node.style.getPropertyValue(name))))"
        )

    card_names(page).last.focus()
    press("Enter")
    press("+")
    assert pan() == [-50, -50]
    press("ArrowRight")
    press("ArrowUp")
    assert pan() == [-60, -40]
    expect(page.locator("#viewer-name")).to_contain_text("11.png")
    press("0")
    press("Tab")
    press("Tab")
    expect(focused).to_have_attribute("aria-label", "Input")
    press("ArrowRight")
    expect(page.locator("#viewer-name")).to_contain_text("12.png")
    expect(focused).to_have_attribute("aria-label", "Input")
    press("Escape")
    expect(focused).to_have_text("12.png")
    expect(page.locator("#page")).to_have_text("13–24 of 26")

    page.focus("#page-next")
    press("Enter")
    expect(focused).to_have_text("24.png")
    page.focus("#page-back")
    press("Enter")
    expect(focused).to_have_text("12.png")
    expect(page.locator("#cards .compare").first).to_be_in_viewport(ratio=1)

    heading = page.locator("#scores th[data-column='1']")
    heading.locator("button").press("Enter")
    assert heading.evaluate("node => getComputedStyle(node, '::after').content") == '"high to low"'


def test_the_order_holds_with_the_reference_on_the_right_and_names_what_the_page_lacks(make_run, open_page):
    make_run("a", "a", [25, 19, 21, 22], inputs={"psnr": [1, 2, 3, 4]}, pictures=True)
    make_run("b", "b", [25, 20, 10, 26], pictures=True)
    page = open_page(gallery_images=2)
    page.select_option("#right", label="Reference")
    expect(card_names(page)).to_have_text(["2.png", "1.png"])
    page.select_option("#left", label="a")
    expect(card_names(page)).to_have_text(["1.png", "2.png"])
    expect(page.locator("#order-note")).to_have_text("LSUI, worst first, by the PSNR of a.")
    page.select_option("#order", "best")
    expect(page.locator("#order-note")).to_contain_text("Before these come 0.png, 3.png")


@pytest.fixture
def wide_study(make_run):
    names = ("psnr", "ssim", "ciede2000", "uiqm", "uciqe", "niqe", "brisque")
    for number, dataset in enumerate(("lsui", "uieb", "euvp")):
        for seed, method in enumerate(["dual_attention_small lab=false"] * 2 + ["pcafa"]):
            make_run(
                f"{dataset}{seed}",
                method,
                {name: [20.35 + seed, 21, 23] for name in names},
                ids=range(3 * number, 3 * number + 3),
                dataset=dataset,
                seed=seed,
                seen=[0],
                pictures=True,
                curve=not number,
            )


def test_on_paper_no_column_is_cut_and_no_panel_is_empty(wide_study, open_page):
    page = open_page()
    page.set_viewport_size({"width": 703, "height": 1000})  # A4 within the page's margins.
    page.emulate_media(media="print", color_scheme="dark")
    page.evaluate("""addEventListener("beforeprint", () => window.printed = {
        folded: document.querySelectorAll("details:not([open])").length,
        images: document.querySelectorAll("#image-table tbody tr").length,
        overflow: Math.max(...[...document.querySelectorAll("table")].map(t => t.getBoundingClientRect().right)),
    })""")
    page.pdf(format="A4")
    printed = page.evaluate("printed")
    assert (printed["folded"], printed["images"]) == (0, 3)
    assert 400 < printed["overflow"] <= 703
    expect(page.locator("#image-scores")).not_to_have_attribute("open", "")
    expect(page.locator("#cards figure").first).to_have_css("break-inside", "avoid")
    expect(page.locator("body")).to_have_css("color", "rgb(22, 35, 45)")


def test_on_a_phone_everything_is_legible_and_scrolling_moves_no_divider(wide_study, open_page):
    page = open_page()
    page.set_viewport_size({"width": 390, "height": 844})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    third = page.locator("#scores tbody.measured td").nth(2).bounding_box()
    assert third["x"] + third["width"] < 390
    assert page.locator(".chart").first.evaluate("image => image.width / image.naturalWidth") > 0.9

    frame = page.locator("#cards .compare").first
    touch = page.context.new_cdp_session(page)

    def swipe(dx, dy):
        frame.scroll_into_view_if_needed()
        box = frame.bounding_box()
        x, y = box["x"] + box["width"] / 4, box["y"] + box["height"] / 2
        for kind, share in (("touchStart", 0), ("touchMove", 0.5), ("touchMove", 1)):
            points = [{"x": x + share * dx, "y": y + share * dy}]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        return int(frame.locator("input").input_value())

    assert swipe(180, 0) > 70
    frame.locator("input").fill("50")
    assert swipe(3, -80) == 50

    card_names(page).first.press("Enter")
    assert page.locator("#viewer-name").bounding_box()["height"] < 30
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 22, 27)")
