import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from uie_lightning.errors import UserError
from uie_lightning.metrics import parameter_files
from uie_lightning.metrics.parameter_files import ParameterFile, download_parameters, verified_path

CONTENT = b"parameters"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The file on a local server, which stands in for the authors' repository."""
    source = tmp_path / "server" / "model"
    source.parent.mkdir()
    source.write_bytes(CONTENT)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=source.parent)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{server.server_port}/model"
        file = ParameterFile("niqe/model", url, hashlib.sha256(CONTENT).hexdigest())
        monkeypatch.setattr(parameter_files, "PARAMETER_FILES", (file,))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield file, source
        server.shutdown()


def test_a_download_is_announced_and_happens_once(served, tmp_path):
    file, _ = served
    lines = []
    for _ in range(2):
        download_parameters(tmp_path, lines.append)
    assert lines == [f"Downloading {file.url} to {tmp_path / file.name}"]
    assert verified_path(file, tmp_path).read_bytes() == CONTENT


def test_a_download_with_another_hash_is_not_kept(served, tmp_path):
    served[1].write_bytes(b"something else")
    with pytest.raises(UserError, match="SHA-256"):
        download_parameters(tmp_path, print)
    assert not list((tmp_path / "niqe").iterdir())


def test_a_failed_download_names_the_address(served, tmp_path):
    served[1].unlink()
    with pytest.raises(UserError, match=f"{served[0].url}.*404"):
        download_parameters(tmp_path, print)


def test_a_damaged_file_is_refused_and_can_be_fetched_again(served, tmp_path):
    file, _ = served
    (tmp_path / "niqe").mkdir()
    (tmp_path / file.name).write_bytes(CONTENT[:3])
    with pytest.raises(UserError, match="not LIVE's"):
        verified_path(file, tmp_path)
    download_parameters(tmp_path, print)
    assert verified_path(file, tmp_path).read_bytes() == CONTENT
