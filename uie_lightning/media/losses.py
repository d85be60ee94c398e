"""Telling the user what a file holds and its corrected copy does not."""

from collections.abc import Sequence


def not_kept(things: Sequence[str]) -> tuple[str, ...]:
    """One warning for all of them, or none."""
    return (f"not kept: {'; '.join(things)}",) if things else ()
