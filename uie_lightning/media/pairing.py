"""Which file of one folder belongs to which file of another."""

import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection

_ROLE = re.compile(r"[-_. ](gt|ref|reference|target|clean|label|raw|in|input|out|output|enhanced)$")


def folded(name: str) -> str:
    """The same for names that differ only in case, or in how macOS and others spell an accent."""
    return unicodedata.normalize("NFD", name).casefold()


def pair_stems(stems: Collection[str], others: Collection[str]) -> dict[str, str]:
    """Each stem's partner: its equal, else the only one that differs in case, accents or an ending such as `_gt`."""
    pairs: dict[str, str] = {}
    for key in (str, folded, lambda stem: _ROLE.sub("", folded(stem))):
        own, other = _by_key(set(stems).difference(pairs), key), _by_key(set(others).difference(pairs.values()), key)
        pairs |= {own[same][0]: other[same][0] for same in own.keys() & other if len(own[same] + other[same]) == 2}
    return pairs


def nearest(name: str, names: Collection[str]) -> str:
    """The end of a message about a name that is not among `names`, which shows how the two are spelt."""
    alike = difflib.get_close_matches(name, names, 1)
    return f" (the nearest to {name} is {alike[0]})" if alike else ""


def _by_key(stems: Collection[str], key: Callable[[str], str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for stem in stems:
        groups[key(stem)].append(stem)
    return groups
