"""A trained model applied to photos and video, and exported for use elsewhere."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from uie_lightning.enhance.in_memory import enhance

__all__ = ["DEFAULT_MODEL", "enhance"]

DEFAULT_MODEL = "tonefield-dive"


def __getattr__(name: str) -> Any:
    # Lazy, so that `uie --help` can name the default model without importing torch.
    if name != "enhance":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from uie_lightning.enhance.in_memory import enhance

    return enhance
