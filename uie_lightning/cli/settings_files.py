"""An option whose value is the name of a shipped YAML file, or the path of one like it."""

from pathlib import Path
from typing import Any

import yaml

from uie_lightning.configs import CONFIG_FOLDER
from uie_lightning.errors import UserError


def read_settings(group: str, choice: str) -> Any:
    shipped = {file.stem: file for file in sorted((CONFIG_FOLDER / group).glob("*.yaml"))}
    path = shipped.get(choice, Path(choice))
    try:
        return yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        cause = " ".join(str(error).split())
        raise UserError(f"{path}: not {', '.join(shipped)} or a readable YAML file ({cause})") from error
