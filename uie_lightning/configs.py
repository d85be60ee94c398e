"""Where the YAML files are, and how their keys are named."""

from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).resolve().parent
# Inside the package in a wheel, beside it in a checkout.
CONFIG_FOLDER = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
# Of any size or count that a config or a stored network may ask for.
LARGEST_ARGUMENT = 8192


def flattened(nested: Any, prefix: str = "") -> dict[str, Any]:
    """Nested dictionaries as one, by dotted key."""
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat
