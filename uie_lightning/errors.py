"""The faults that commands show in one line, without a traceback."""

import errno
from collections.abc import Iterable, Iterator
from importlib import import_module
from types import ModuleType

INTERRUPTED = 130
FULL_DISK = "the disk is full; make room and run the same command again"
# Outside CUDA, the libraries say so only in their messages.
_NO_MEMORY = ("out of memory", "allocate memory", "insufficient memory", "bad_alloc")


class UserError(Exception):
    """A fault in the user's files or settings. The message names the file and the cause."""


def explain(error: BaseException, *, memory_advice: str) -> str | None:
    """One line for what the user can mend; None for a fault of the program."""
    if isinstance(error, UserError):
        return str(error)
    if is_full_disk(error):
        return FULL_DISK
    if is_out_of_memory(error):
        return f"out of memory; {memory_advice}"
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    return None


def is_full_disk(error: BaseException) -> bool:
    return any(getattr(link, "errno", None) in (errno.ENOSPC, errno.EDQUOT) for link in causes(error))


def is_out_of_memory(error: BaseException) -> bool:
    return any(
        isinstance(link, MemoryError) or any(words in str(link).lower() for words in _NO_MEMORY)
        for link in causes(error)
    )


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """The error and those that it arose from: libraries often wrap the one that matters."""
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def name_some(names: Iterable[object], limit: int = 10) -> str:
    """List names for a message, counting those past the limit."""
    listed = [str(name) for name in names]
    rest = f" and {len(listed) - limit} more" if len(listed) > limit else ""
    return ", ".join(listed[:limit]) + rest


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise UserError(f"needs an extra: in the clone, run pip install '.[{extra}]'") from error
