"""What `--help` prints above the config. Hydra's own takes a second, as it copies its store for each folder."""

from collections import defaultdict
from pathlib import Path

from uie_lightning.configs import CONFIG_FOLDER


def usage(config_dir: str | None) -> str:
    options = defaultdict(set)
    for folder in (CONFIG_FOLDER, *([Path(config_dir)] if config_dir else [])):
        for path in folder.glob("*/**/*.yaml"):
            options[path.parent.relative_to(folder).as_posix()].add(path.stem)
    return "\n".join(
        [
            "Choose from these groups as group=option:\n",
            *(f"{group}: {', '.join(sorted(names))}" for group, names in sorted(options.items())),
            "\nOverride any value below as key=value; see docs/training.md. --hydra-help lists Hydra's options.\n",
        ]
    )
