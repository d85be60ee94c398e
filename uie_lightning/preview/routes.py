"""What the page can ask for."""

import asyncio
import json
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import imagecodecs
import numpy as np
from aiohttp import web

from uie_lightning.enhance.plan import Job
from uie_lightning.enhance.samples import sample_set
from uie_lightning.enhance.sheet import EVERYTHING
from uie_lightning.preview.adjustments import Adjustments, describe_sliders, with_sliders
from uie_lightning.preview.decoding import Decoded
from uie_lightning.preview.dive import Dive
from uie_lightning.preview.pictures import LARGEST_VIEW, Pictures
from uie_lightning.preview.requests import parsing, read_file, read_scope, read_seconds, read_sliders, read_values
from uie_lightning.preview.writing import Writing, already_written, say_why

_PAGE = Path(__file__).with_name("page")
# Windows may have other types on record, and a browser would then refuse the scripts.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
# Each kind of work has its own threads, so a slider never waits for tiles.
_THREADS = {"tiles": 2, "view": 1, "detail": 1, "controls": 1, "errands": 1}


class Routes:
    def __init__(self, dive: Dive, adjustments: Adjustments) -> None:
        self._dive, self._adjustments, self._pictures = dive, adjustments, Pictures()
        self._pools = {kind: ThreadPoolExecutor(count, kind) for kind, count in _THREADS.items()}
        self._page = {file.name: file for file in _PAGE.iterdir() if file.suffix in _TYPES}
        self.writing: Writing | None = None

    def table(self, root: str) -> list[web.RouteDef]:
        return [
            web.get(f"{root}/", self._page_file),
            web.get(f"{root}/dive", self._describe),
            web.get(f"{root}/tile/{{file}}", self._tile),
            web.get(f"{root}/{{kind:view|detail}}/{{file}}", self._picture),
            web.get(f"{root}/written", self._written),
            web.get(f"{root}/progress", self._progress),
            web.get(f"{root}/{{name}}", self._page_file),
            web.post(f"{root}/{{action:change|reset|undo|redo|refresh}}", self._adjust),
            web.post(f"{root}/write", self._write),
            web.post(f"{root}/stop", self._stop),
            web.post(f"{root}/cube", self._cube),
        ]

    def close(self) -> None:
        for pool in self._pools.values():
            pool.shutdown(wait=False, cancel_futures=True)
        if self.writing:
            self.writing.stop()
            self.writing.wait()

    async def _in_thread(self, kind: str, work: Callable[[], web.Response], job: Job | None = None) -> web.Response:
        """A damaged file or a white that is too dark is an answer for the page to show, and no fault of HTTP."""
        try:
            return await asyncio.get_running_loop().run_in_executor(self._pools[kind], work)
        except web.HTTPException:
            raise
        except Exception as error:
            return web.json_response({"refusal": say_why(error).removeprefix(f"{job.source}: " if job else "")})

    async def _page_file(self, request: web.Request) -> web.Response:
        if (file := self._page.get(request.match_info.get("name", "index.html"))) is None:
            raise web.HTTPNotFound
        return web.Response(body=file.read_bytes(), content_type=_TYPES[file.suffix], charset="utf-8")

    async def _describe(self, request: web.Request) -> web.Response:
        dive = self._dive
        files = [{"name": job.name, "clip": job.kind == "video"} for job in dive.tiles]
        fixed = {"title": dive.title, "output": str(dive.output), "files": files, "sliders": describe_sliders()}
        return await self._in_thread("controls", lambda: web.json_response(fixed | self._adjustments.describe()))

    async def _tile(self, request: web.Request) -> web.Response:
        with parsing():
            job = read_file(self._dive, request.match_info["file"])

        def work() -> web.Response:
            pixels, picture = self._pictures.tile(job, self._adjustments.looks)
            return _picture_response(bytes(imagecodecs.jpeg8_encode(pixels, level=90)), "image/jpeg", pixels, picture)

        return await self._in_thread("tiles", work, job)

    async def _picture(self, request: web.Request) -> web.Response:
        """Uncompressed RGBA: sooner there than a JPEG, and the histogram and the marks see the true values."""
        kind, query = request.match_info["kind"], request.query
        with parsing():
            job, sliders = read_file(self._dive, request.match_info["file"]), read_sliders(query)
            side, seconds = min(max(int(query["side"]), 1), LARGEST_VIEW), read_seconds(query.get("seconds"))
            region = tuple(max(0, int(query[edge])) for edge in ("left", "top", "right", "bottom") if kind == "detail")

        def work() -> web.Response:
            looks = None if "before" in query else with_sliders(self._adjustments.looks, job.name, sliders)
            if region:
                pixels, picture = self._pictures.detail(job, looks, side, seconds, region)
            else:
                pixels, picture = self._pictures.view(job, looks, side, seconds)
            body = cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA).ravel().data
            return _picture_response(body, "application/octet-stream", pixels, picture)

        return await self._in_thread(kind, work, job)

    async def _adjust(self, request: web.Request) -> web.Response:
        action, adjustments = request.match_info["action"], self._adjustments
        with parsing():
            body = await request.json()
            scope = read_scope(self._dive, body) if action in ("change", "reset") else None

        def work() -> web.Response:
            if action == "change":
                with parsing():
                    values = read_values(self._dive, adjustments, scope, body["values"])
                adjustments.change(scope, values, gesture=body.get("gesture"))
            elif action == "reset":
                adjustments.reset(scope)
            elif action == "refresh":
                adjustments.follow_file()
            else:
                adjustments.travel(back=action == "undo")
            return web.json_response(adjustments.describe())

        # A change that was sent is saved, even if the page is closed at once.
        return await asyncio.shield(self._in_thread("controls", work))

    async def _write(self, request: web.Request) -> web.Response:
        with parsing():
            scope = read_scope(self._dive, await request.json())

        def work() -> web.Response:
            self._adjustments.follow_file()
            if not (self.writing and self.writing.running):
                self.writing = Writing(self._dive, self._adjustments.looks, scope)
            return web.json_response({})

        return await self._in_thread("controls", work)

    async def _stop(self, request: web.Request) -> web.Response:
        if self.writing:
            self.writing.stop()
        return web.json_response({})

    async def _progress(self, request: web.Request) -> web.Response:
        with parsing():
            since = int(request.query.get("since", 0))
        return web.json_response(self.writing.describe(since) if self.writing else {})

    async def _written(self, request: web.Request) -> web.Response:
        def work() -> web.Response:
            return web.json_response({"files": already_written(self._dive, self._adjustments.looks)})

        return await self._in_thread("errands", work)

    async def _cube(self, request: web.Request) -> web.Response:
        with parsing():
            body = await request.json()
            scope = read_scope(self._dive, body)
            leader = None if scope is None else read_file(self._dive, body["like"])

        def work() -> web.Response:
            from uie_lightning.export.cube import export_cube  # SciPy is slow to import.

            looks, files = self._adjustments.looks, self._adjustments.files(scope)
            white = looks.sheet.controls(EVERYTHING).white
            # A white that each picture measures for itself needs a picture.
            name = leader.name if leader else files[0].name if white and not white.picture else EVERYTHING
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "look.cube")
                error = export_cube(looks.of(name), sample_set([job.source for job in files]), path)
                return web.json_response({"table": path.read_text(encoding="utf-8"), "levels": error})

        return await self._in_thread("errands", work)


def _picture_response(
    body: bytes | memoryview, content_type: str, pixels: np.ndarray, picture: Decoded
) -> web.Response:
    about: dict[str, Any] = {"size": pixels.shape[1::-1], "fullSize": picture.full_size, "duration": picture.duration}
    return web.Response(body=body, content_type=content_type, headers={"X-Picture": json.dumps(about)})
