"""What a checkpoint or weights file says about itself, in plain values."""

from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from uie_lightning.errors import UserError
from uie_lightning.imaging.fingerprint import is_fingerprint

FORMAT_VERSION = 2
# Arguments that format 1 did not record, with the values that its networks were built with.
IMPLIED_IN_FORMAT_1 = {"PCAFANet": {"norm": "instance"}}
RECORD_KEY = "uie_lightning"
NETWORKS_PACKAGE = "uie_lightning.networks."


@dataclass(kw_only=True)
class ModelRecord:
    class_name: str
    """A name in `uie_lightning.networks`, or the import path of a user's class."""
    arguments: dict[str, Any] = field(default_factory=dict)
    method: str
    image_size: int | None = None
    """The side at which the model was validated; None for whole images."""
    trained_on: list[str] = field(default_factory=list)
    """Fingerprints of every training and validation image."""
    split: dict[str, Any] | None = None
    """The dataset's name, and under `test` the fingerprint of each test image by name."""
    seed: int | None = None

    def to_plain(self) -> dict[str, Any]:
        own = ModelRecord(**{item.name: getattr(self, item.name) for item in fields(ModelRecord)})
        return {"format_version": FORMAT_VERSION, **asdict(own)}


def read_record(plain: object, path: Path) -> ModelRecord:
    if not isinstance(plain, dict) or not isinstance(plain.get("format_version"), int):
        raise UserError(f"{path}: not a uie_lightning checkpoint or weights file")
    values = dict(plain)
    if (version := values.pop("format_version")) > FORMAT_VERSION:
        raise UserError(f"{path}: format {version} is newer than this release reads; upgrade uie_lightning")
    try:
        record = ModelRecord(**values)
    except TypeError as error:
        raise UserError(f"{path}: its record is damaged ({error})") from error
    split = record.split or {"dataset": "", "test": {}}
    sound = {
        "class_name": isinstance(record.class_name, str),
        "arguments": isinstance(record.arguments, dict),
        "method": isinstance(record.method, str),
        "image_size": record.image_size is None or (isinstance(record.image_size, int) and record.image_size > 0),
        "trained_on": isinstance(record.trained_on, list) and all(map(is_fingerprint, record.trained_on)),
        "split": isinstance(split, dict)
        and isinstance(split.get("dataset"), str)
        and isinstance(split.get("test"), dict)
        and all(map(is_fingerprint, split["test"].values())),
    }
    if damaged := [name for name, is_sound in sound.items() if not is_sound]:
        raise UserError(f"{path}: its record is damaged ({', '.join(damaged)})")
    if version == 1:
        record.arguments = IMPLIED_IN_FORMAT_1.get(record.class_name, {}) | record.arguments
    return record
