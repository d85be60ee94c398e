"""Where the files that can be made again are kept."""

import os

from platformdirs import user_cache_dir

_DEFAULT_FOLDER = user_cache_dir("uie_lightning", appauthor=False)


def cache_folder() -> str:
    return os.environ.get("UIE_CACHE_DIR") or _DEFAULT_FOLDER
