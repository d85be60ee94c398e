"""The one exception that commands show without a traceback."""

from collections.abc import Iterable


class UserError(Exception):
    """A fault in the user's files or settings. The message names the file and the cause."""


def name_some(names: Iterable[object], limit: int = 10) -> str:
    """List names for a message, counting those past the limit."""
    listed = [str(name) for name in names]
    rest = f" and {len(listed) - limit} more" if len(listed) > limit else ""
    return ", ".join(listed[:limit]) + rest
