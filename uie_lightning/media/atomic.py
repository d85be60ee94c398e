"""Files that appear whole or not at all."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from uie_lightning.errors import UserError

PARTIAL = ".partial-"


def check_folder(folder: Path) -> None:
    """It need not exist yet, but no file may stand in its way."""
    existing = folder if folder.is_dir() else next(filter(Path.exists, (folder, *folder.absolute().parents)))
    if not existing.is_dir():
        raise UserError(f"{existing}: the output needs a folder here, but this is a file")


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a hidden path with the same suffix, which replaces `path` if the block ends without an error."""
    check_folder(path.parent)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{PARTIAL}{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
