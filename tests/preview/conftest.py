import json
from contextlib import ExitStack
from http.client import HTTPConnection
from urllib.parse import urlsplit

import av
import numpy as np
import pytest
from PIL import Image

from uie_lightning.enhance.sheet import SHEET_NAME, Sheet
from uie_lightning.enhance.sheet_file import read_sheet
from uie_lightning.preview.adjustments import Adjustments
from uie_lightning.preview.dive import Dive
from uie_lightning.preview.routes import Routes
from uie_lightning.preview.server import serving


class Served:
    """A running server, asked as the page asks it."""

    def __init__(self, dive, routes, link):
        self.routes, self.link, self.output = routes, link, dive.output
        self.address = urlsplit(link)
        self.names = [job.name for job in dive.tiles]

    def send(self, path, body=None, headers=None):
        connection = HTTPConnection(self.address.netloc)
        target = path if path.startswith("/") else self.address.path + path
        connection.request("GET" if body is None else "POST", target, body and json.dumps(body), headers or {})
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response

    def ask(self, path, body=None):
        return json.loads(self.send(path, body).body)

    def change(self, files, **values):
        return self.ask("change", {"files": files, "values": values})

    def pixels(self, path):
        response = self.send(path)
        width, height = json.loads(response.getheader("X-Picture"))["size"]
        return np.frombuffer(response.body, np.uint8).reshape(height, width, 4)[..., :3]

    def write(self, files=None):
        assert self.ask("write", {"files": files}) == {}
        self.routes.writing.wait()
        return self.ask("progress")

    def sheet(self):
        path = self.output / SHEET_NAME
        return read_sheet(path) if path.exists() else Sheet()


@pytest.fixture
def serve(tmp_path):
    with ExitStack() as stack:

        def start(*inputs):
            dive = Dive(inputs, tmp_path / "out")
            routes = Routes(dive, Adjustments(dive))
            return Served(dive, routes, stack.enter_context(serving(routes)))

        yield start


@pytest.fixture
def dive(tmp_path, reef):
    folder = tmp_path / "dive"
    folder.mkdir()
    for seed, name in enumerate("abc"):
        Image.fromarray(reef(300, 200, seed)).save(folder / f"{name}.png")
    return folder


@pytest.fixture(scope="session")
def write_clip(reef):
    def write(path):
        """Two seconds, which grow brighter."""
        with av.open(str(path), "w") as file:
            video = file.add_stream("libx264", 10, width=96, height=64)
            for index in range(20):
                file.mux(video.encode(av.VideoFrame.from_ndarray(reef() // 2 + 6 * index, format="rgb24")))
            file.mux(video.encode())

    return write
