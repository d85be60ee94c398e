"""The page in headless Chromium. Every test also checks that it logs nothing and asks no other server."""

import io
import re
import sys
import threading

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from uie_lightning.bench.previewing import CHROMIUM, chromium
from uie_lightning.enhance import batch
from uie_lightning.enhance.cube_file import read_cube

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on PATH")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def open_page(browser, serve):
    opened, complaints, requests = [], [], []

    def start(folder, **options):
        served, page = serve(folder), browser.new_page(**{"viewport": {"width": 1100, "height": 760}} | options)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("request", lambda request: request.url.startswith(served.link) or requests.append(request.url))
        opened.append(page)
        page.goto(served.link)
        page.locator("#title:not(:empty)").wait_for()
        return page, served

    yield start
    for page in opened:
        page.close()
    assert (complaints, requests) == ([], [])


def settle(page):
    expect(page.locator("body.waiting, #stage[aria-busy=true]")).to_have_count(0)


def saved(page, served):
    settle(page)
    return served.sheet().entries


def canvas(page, selector="#after .view"):
    settle(page)
    read = """(canvas) => {
        const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
        copy.drawImage(canvas, 0, 0);
        const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
        return [canvas.height, canvas.width, Array.from(data).join()];
    }"""
    height, width, values = page.locator(selector).evaluate(read)
    return np.array(values.split(","), np.uint8).reshape(height, width, 4)[..., :3]


def place(page, x, y):
    box = page.locator("#after .view").bounding_box()
    return box["x"] + x * box["width"], box["y"] + y * box["height"]


def on_screen(page, x, y):
    left, top = place(page, x, y)
    shot = page.screenshot(clip={"x": left, "y": top, "width": 2, "height": 2})
    return np.asarray(Image.open(io.BytesIO(shot)).convert("RGB")).mean((0, 1))


def test_a_picture_is_compared_adjusted_marked_and_balanced_with_the_mouse(open_page, dive):
    page, served = open_page(dive)
    page.click("#tile-1")
    assert np.array_equal(canvas(page, "#before .view"), Image.open(dive / "b.png"))
    page.locator("#exposure").fill("-3")
    assert saved(page, served) == {"b.png": {"exposure": -3}}
    assert np.array_equal(canvas(page), served.pixels("view/1?side=800"))
    dark = on_screen(page, 0.7, 0.3)
    page.mouse.move(*place(page, 0.5, 0.3))
    page.mouse.down()
    page.mouse.move(*place(page, 0.9, 0.3))
    page.mouse.up()
    assert on_screen(page, 0.7, 0.3)[1] > dark[1] + 30

    expect(page.locator("#clipped")).to_contain_text("0.0% blown")
    page.locator("#exposure").fill("3")
    expect(page.locator("#clipped")).to_have_text(re.compile(r"\d\d\.\d% blown"))
    blown = (canvas(page) == 255).any(2)
    page.click("#marks")
    assert np.array_equal((canvas(page) == (255, 0, 80)).all(2), blown)
    page.click("#marks")
    page.get_by_label("Reset exposure").click()
    assert saved(page, served) == {}

    page.get_by_label("Whole dive").check()
    page.click("#pick-white")
    page.mouse.click(*place(page, 0.25, 0.6))
    expect(page.locator("#white-source")).to_have_text("from b.png")
    assert saved(page, served)[""]["white"].region == pytest.approx((0.25, 0.6), abs=0.01)
    assert np.ptp(canvas(page)[119:122, 74:77].mean((0, 1))) < 5


def test_a_selection_and_the_dive_are_adjusted_locked_undone_and_reset_with_the_keyboard(open_page, dive):
    page, served = open_page(dive, color_scheme="dark")
    expect(page.locator(".tile.loaded")).to_have_count(3)
    for key in ("Space", "Shift+ArrowRight"):
        page.keyboard.press(key)
    for _ in range(3):
        page.press("#warmth", "ArrowRight")
    warmed = {"a.png": {"warmth": 0.03}, "b.png": {"warmth": 0.03}}
    assert saved(page, served) == warmed
    expect(page.locator(".own:visible")).to_have_count(2)
    page.keyboard.press("Control+z")
    assert saved(page, served) == {}
    page.keyboard.press("Control+Shift+z")
    assert saved(page, served) == warmed
    page.select_option("#lock", "across")
    assert [path.name for path in saved(page, served)["a.png"]["lock"]] == ["a.png", "b.png"]

    for key in ("Escape", "Enter", "ArrowRight", "w", "Shift+ArrowLeft", "Enter"):
        page.press("#stage" if page.is_visible("#stage") else "#grid", key)
        settle(page)
    assert saved(page, served)["c.png"]["white"].region[0] < 0.49
    page.press("#divider", "End")
    expect(page.locator("#divider")).to_have_attribute("aria-valuenow", "100")
    page.keyboard.press("Escape")
    page.press("#reset", "Enter")
    assert saved(page, served) == {}
    page.select_option("#model", "identity")
    assert saved(page, served) == {"": {"model": "identity"}}
    page.reload()
    expect(page.locator("#model")).to_have_value("identity")


def test_a_narrow_touch_screen_zooms_to_the_pixels_of_the_file(open_page, dive, reef):
    Image.fromarray(photo := reef(1800, 1200)).save(dive / "a.png", compress_level=0)
    page, served = open_page(dive, viewport={"width": 390, "height": 700}, has_touch=True, is_mobile=True)
    page.tap("#tile-2 .tick")
    page.tap("#show-panel")
    page.tap("#contrast", position={"x": 20, "y": 16})
    expect(page.locator("#tile-2 .own")).to_be_visible()
    assert saved(page, served)["c.png"]["contrast"] < -0.5
    page.tap("#tile-0")
    settle(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    expect(page.locator("#after .detail")).to_be_visible()
    page.tap("#zoom")
    expect(page.locator("#before .detail")).to_have_attribute("width", "390")
    crop = canvas(page, "#before .detail")
    top, left = (np.array(photo.shape[:2]) - crop.shape[:2]) // 2
    assert crop.shape[1] == 390 and np.array_equal(crop, photo[top : top + len(crop), left : left + 390])

    touches, (x, y) = page.context.new_cdp_session(page), place(page, 0.5, 0.5)
    for kind, reach in (("touchStart", 40), ("touchMove", 80), ("touchEnd", 0)):
        points = [{"x": x + way * reach, "y": y, "id": way + 1} for way in (-1, 1) if reach]
        touches.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    expect(page.locator("#zoom")).to_have_text("200%")


def test_a_clip_is_scrubbed_a_damaged_file_says_why_and_names_stay_text(open_page, dive, write_clip):
    name = "b &amp; 珊瑚 #1.png" if sys.platform == "win32" else "b <img src=x> &amp; 珊瑚 #1.png"
    (dive / "b.png").rename(dive / name)
    (dive / "d.jpg").write_text("not a photo")
    (dive / "e.psd").touch()
    write_clip(dive / "f.mp4")
    page, served = open_page(dive)
    expect(page.locator("#tile-1 .name")).to_have_text(name)
    expect(page.locator("#tile-3")).to_contain_text("damaged")
    expect(page.locator("#tile-4")).to_contain_text("not supported")
    page.click("#tile-3")
    expect(page.locator("#stage-refusal")).to_contain_text("damaged")
    page.click("#tile-5")
    middle = canvas(page, "#before .view").mean()
    page.press("#scrubber", "Home")
    expect(page.locator("#time")).to_have_text("0:00.0 / 0:02.0")
    assert canvas(page, "#before .view").mean() < middle - 40
    page.click("#write")
    expect(page.locator("#writing-state")).to_have_text("Done, but 2 failed")
    expect(page.locator("#outcomes")).to_contain_text(f"corrected {name}")
    assert page.locator("img").count() == 1 and (served.output / "f.mp4").exists()


def test_writing_is_stopped_and_carried_on_and_a_table_is_saved(open_page, dive, monkeypatch):
    allowed, write_photo = threading.Event(), batch.write_photo
    monkeypatch.setattr(batch, "write_photo", lambda *some, **more: allowed.wait(60) and write_photo(*some, **more))
    page, served = open_page(dive)
    page.click("#write")
    expect(page.locator("#writing-state")).to_have_text("Writing: 0 of 3")
    page.reload()
    with page.expect_response("**/stop"):
        page.click("#stop")
    allowed.set()
    expect(page.locator("#writing-state")).to_have_text(re.compile("Stopped at [012] of 3"))
    assert not (served.output / "c.png").exists()
    page.click("#carry-on")
    expect(page.locator("#writing-state")).to_have_text("Done")
    expect(page.locator(".status.written")).to_have_count(3)

    page.locator("#saturation").fill("-1")
    expect(page.locator(".status.written")).to_have_count(0)
    with page.expect_download() as download:
        page.click("#cube")
    assert download.value.suggested_filename == "dive.cube"
    assert np.ptp(read_cube(download.value.path()).colours, axis=-1).max() < 0.01


def test_a_large_folder_fills_in_as_it_is_scrolled(open_page, dive):
    picture = (dive / "a.png").read_bytes()
    for index in range(300):
        (dive / f"more-{index:03}.png").write_bytes(picture)
    page, _ = open_page(dive)
    expect(page.locator("#tile-0.loaded")).to_be_visible()
    page.mouse.move(200, 300)
    page.mouse.wheel(0, 100_000)
    expect(page.locator("#tile-302.loaded")).to_be_in_viewport()
    assert page.locator(".tile").count() < 40
    page.keyboard.press("Home")
    expect(page.locator("#tile-0.loaded")).to_be_in_viewport()
