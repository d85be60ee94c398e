"""An earlier report or figure may be replaced. A paper.tex or paper.pdf that happens to have its name may not."""

from pathlib import Path

from uie_lightning.errors import UserError

_SIGNATURE_WITHIN_BYTES = 200


def check_replaceable(path: Path, signature: bytes, *, command: str, anywhere: bytes = b"") -> None:
    """The command's own files have `signature` near their start, and also hold `anywhere`."""
    if not path.exists() or not path.stat().st_size:
        return
    with path.open("rb") as file:
        start = file.read(_SIGNATURE_WITHIN_BYTES)
        if signature not in start or (anywhere and anywhere not in start + file.read()):
            raise UserError(f"{path} exists and is not from `{command}`; move it or choose another name with -o")
