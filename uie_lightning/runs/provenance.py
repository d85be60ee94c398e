"""The software and hardware behind a result."""

import platform
import shutil
import subprocess
from importlib.metadata import distributions
from typing import Any

import torch

from uie_lightning.configs import CONFIG_FOLDER

_LIBRARIES = ("uie-lightning", "torch", "lightning", "timm", "kornia", "torchmetrics", "pillow")


def provenance(device: torch.device) -> dict[str, Any]:
    versions = {name: package.version for name in _LIBRARIES for package in distributions(name=name)}
    return {
        "versions": {"python": platform.python_version(), **versions},
        "git_commit": _git_commit(),
        "hardware": _hardware(device),
    }


def _hardware(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    capability = torch.backends.cpu.get_cpu_capability()
    return f"{device.type}, {platform.system()} {platform.machine()} {capability}, threads: {torch.get_num_threads()}"


def _git_commit() -> str | None:
    """None for an installed package, which may well sit inside somebody else's repository."""
    checkout = CONFIG_FOLDER.parent
    if not (checkout / ".git").exists() or not shutil.which("git"):
        return None
    command = ["git", "describe", "--always", "--dirty", "--abbrev=12"]
    return subprocess.run(command, cwd=checkout, capture_output=True, text=True, check=False).stdout.strip() or None
