"""The fitted parameters of NIQE and BRISQUE. They belong to LIVE (University of Texas) and are not shipped."""

import hashlib
from collections.abc import Callable
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple
from urllib.request import urlopen

from uie_lightning.errors import UserError
from uie_lightning.media.atomic import atomic_path
from uie_lightning.media.folders import data_folder


class ParameterFile(NamedTuple):
    name: str
    url: str
    sha256: str

    def matches(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256

    def is_in(self, folder: Path) -> bool:
        return (folder / self.name).is_file() and self.matches((folder / self.name).read_bytes())


_NIQE = "https://raw.githubusercontent.com/utlive/niqe/d80aead297ff48b0254c39806f3a277b3ecbfc8d"
_BRISQUE = "https://raw.githubusercontent.com/utlive/BRISQUE/2e2a5ac04cd4b73ac0f5867de5b974581fa2d4d2/MATLAB"
NIQE_MODEL = ParameterFile(
    "niqe/modelparameters.mat",
    f"{_NIQE}/modelparameters.mat",
    "fa2aa4d12dd9595c3fb6bf8b4e1a15c79d5d1469238d0901c88dead195be578d",
)
BRISQUE_MODEL = ParameterFile(
    "brisque/allmodel", f"{_BRISQUE}/allmodel", "8b04d6045f1b27261610c8ab1730fdcc14ec80bfab0f1ab5f703bbc2927314de"
)
BRISQUE_RANGES = ParameterFile(
    "brisque/allrange", f"{_BRISQUE}/allrange", "e47d753d96b631e1aa2dbac8c4e51ade767f2def8ce678c7130b6b3f90ee915f"
)
PARAMETER_FILES = (NIQE_MODEL, BRISQUE_MODEL, BRISQUE_RANGES)


def verified_path(file: ParameterFile, folder: Path | None) -> Path:
    """Other parameters give other numbers under the same name, so only LIVE's are accepted."""
    folder = _or_default(folder)
    path = folder / file.name
    if not file.is_in(folder):
        problem = "is not LIVE's file" if path.exists() else "is missing"
        raise UserError(f"{path} {problem}; `uie score --download-params` fetches it")
    return path


def download_parameters(folder: Path | None, announce: Callable[[str], None]) -> None:
    """Fetch the files that `folder` lacks or holds damaged."""
    folder = _or_default(folder)
    for file in PARAMETER_FILES:
        if file.is_in(folder):
            continue
        path = folder / file.name
        announce(f"Downloading {file.url} to {path}")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with urlopen(file.url, timeout=30) as response:
                content = response.read()
        except (OSError, HTTPException) as error:
            raise UserError(f"Cannot download {file.url} to {path}: {error}") from error
        if not file.matches(content):
            raise UserError(f"{file.url} does not have the expected SHA-256, so it was not saved")
        with atomic_path(path) as temporary:
            temporary.write_bytes(content)


def _or_default(folder: Path | None) -> Path:
    return data_folder() / "iqa-params" if folder is None else Path(folder)
