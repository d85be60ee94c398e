"""What `uie preview` feels like: the real command, driven in headless Chromium."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from uie_lightning.bench.processes import UIE
from uie_lightning.bench.subjects import scene
from uie_lightning.bench.timing import Row, comparison_row, median_seconds
from uie_lightning.errors import UserError, import_extra
from uie_lightning.media.photo import Photo
from uie_lightning.media.photo_writer import write_photo

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
_FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
_UIE = sys.executable, "-c", UIE
_LARGE, _SMALL = (5472, 3648), (800, 533)
_WINDOW = {"width": 1440, "height": 900}
# NTFS allows a file 1,023 names.
_LINKS_PER_FILE = 1000
_MOVES, _SCROLLED_FRAMES = 30, 240

_HELPERS = """
const frame = () => new Promise(requestAnimationFrame);
const until = async (isMet) => { while (!isMet()) await frame(); };
const [stage, scroller, slider] = ["stage", "scroller", "exposure"].map((id) => document.getElementById(id));
const isFilled = () => !document.querySelector(".tile:not(.loaded)");
"""
# From each move of the slider to the frame that shows it. Every move is also saved, as a key press is.
# The longer pauses let the full-size pass begin, so that the next moves compete with it.
_SLIDE = """
await until(() => stage.ariaBusy === "false" && isFilled());
const times = [];
for (let move = 1; move <= given; move++) {
  const start = performance.now();
  slider.value = move / 100;
  for (const kind of ["input", "change"]) slider.dispatchEvent(new Event(kind));
  await until(() => stage.ariaBusy === "false");
  await new Promise(setTimeout);
  times.push(performance.now() - start);
  await new Promise((resolve) => setTimeout(resolve, move % 5 ? 100 : 450));
}
return times;
"""
# The time between frames, at 1,200 pixels a second or at rest.
_SCROLL = """
const times = [await frame()];
while (times.length <= given[0]) {
  scroller.scrollTop += given[1];
  times.push(await frame());
}
return times.slice(1).map((time, step) => time - times[step]);
"""
# Waits for every tile, down to this share of the grid.
_VISIT = """
await until(isFilled);
while (scroller.scrollTop + scroller.clientHeight < given * scroller.scrollHeight - 1) {
  scroller.scrollTop += scroller.clientHeight;
  await frame();
  await until(isFilled);
}
return document.querySelectorAll(".tile").length;
"""


@contextmanager
def chromium() -> Iterator[Any]:
    if CHROMIUM is None:
        raise UserError("needs Chromium or Google Chrome on the PATH")
    with import_extra("playwright.sync_api", "dev").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS)


def preview_rows(model: str, *, photos: int, repeats: int) -> Iterator[Row]:
    with chromium() as browser, tempfile.TemporaryDirectory() as scratch:
        large = _folder(Path(scratch, "large"), _LARGE, photos)
        yield from _speed_rows(browser, model, large, photos, repeats)
        yield _memory_row(browser, model, _folder(Path(scratch, "small"), _SMALL, photos), photos)


def _speed_rows(browser: Any, model: str, folder: Path, photos: int, repeats: int) -> Iterator[Row]:
    command = *_UIE, "enhance", next(folder.iterdir()), "-o", f"{folder}-enhanced", "--model", model, "--overwrite"
    (rerun,) = median_seconds(partial(subprocess.run, command, check=True, capture_output=True), repeats=repeats)
    against: Row = {"baseline": "uie enhance of one photo, before opening it", "baseline_value": rerun}
    starts = []
    for _ in range(repeats):
        with _session(browser, model, folder) as (_page, _server, seconds):
            starts.append(seconds)
    yield comparison_row(f"first picture of {photos} at 20 megapixels", statistics.median(starts), **against)

    for density in (1, 2):
        with _session(browser, model, folder, density) as (page, server, _):
            if density == 1:
                yield _scrolling_row(page, server, photos)
                page.press("#grid", "Home")
            page.click("#tile-0")
            moves = np.array(_run(page, _SLIDE, _MOVES)) / 1000
            width = page.evaluate("document.querySelector('#after .view').width")
        name = f"slider at 20 megapixels, shown {width} wide"
        yield comparison_row(name, float(np.median(moves)), slowest_s=float(moves.max()), **against)


def _scrolling_row(page: Any, server: psutil.Process, photos: int) -> Row:
    _run(page, _VISIT, 0)
    resting, moving = (_run(page, _SCROLL, way) for way in ([_SCROLLED_FRAMES // 4, 0], [_SCROLLED_FRAMES, 20]))
    return comparison_row(
        f"scrolling {photos} at 20 megapixels, 95th percentile of frames",
        float(np.percentile(moving, 95)),
        baseline="the page at rest",
        baseline_value=float(np.percentile(resting, 95)),
        unit="ms",
        frames_per_second=1000 / statistics.mean(moving),
        slowest_ms=max(moving),
        server_mb=server.memory_info().rss / 1e6,
    )


def _memory_row(browser: Any, model: str, folder: Path, photos: int) -> Row:
    """Small photos, so that all can be seen in a short time. What is kept of each does not depend on its size."""
    servers, browsers = [], []
    with _session(browser, model, folder) as (page, server, _):
        for share in (0.25, 1):
            tiles = _run(page, _VISIT, share)
            servers.append(server.memory_info().rss / 1e6)
            browsers.append(_browser_megabytes(server))
    return comparison_row(
        f"server's memory after all {photos} tiles",
        servers[1],
        baseline="after a quarter of them",
        baseline_value=servers[0],
        unit="MB",
        browser_mb=browsers[1],
        browser_mb_after_a_quarter=browsers[0],
        tiles_in_the_page=tiles,
    )


@contextmanager
def _session(browser: Any, model: str, folder: Path, density: int = 1) -> Iterator[tuple[Any, psutil.Process, float]]:
    """The page, the server, and the time from the command to the first picture in a browser that is open already."""
    page = browser.new_page(viewport=_WINDOW, device_scale_factor=density)
    with tempfile.TemporaryDirectory() as output:
        start = time.perf_counter()
        command = [*_UIE, "preview", str(folder), "-o", output, "--model", model, "--no-open"]
        with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                if not (link := server.stdout.readline().strip()):
                    raise UserError(f"the measured command ended with exit code {server.wait()}")
                page.goto(link, wait_until="commit")
                _run(page, 'await until(() => document.querySelector(".tile.loaded canvas")?.width);', 0)
                yield page, server, time.perf_counter() - start
            finally:
                page.close()
                server.terminate()


def _run(page: Any, script: str, given: object) -> Any:
    return page.evaluate(f"async (given) => {{{_HELPERS}{script}}}", given)


def _folder(folder: Path, size: tuple[int, int], photos: int) -> Path:
    """Links to a few files take no room, and the server cannot tell that they are the same."""
    photo = Photo(pixels=scene(*size), format="JPEG")
    for index in range(photos):
        path = folder / f"{index:05}.jpg"
        if index % _LINKS_PER_FILE:
            path.hardlink_to(folder / f"{index - 1:05}.jpg")
        else:
            write_photo(photo, path)
    return folder


def _browser_megabytes(server: psutil.Process) -> float:
    """What Chromium's processes do not share with one another."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += process.memory_full_info().uss if process != server and "chrom" in process.name().lower() else 0
    return total / 1e6
