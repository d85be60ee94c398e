"""Dividing names into training, validation and test parts."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from uie_lightning.errors import UserError, name_some

Groups = Mapping[str, Hashable]


@dataclass(frozen=True)
class Split:
    train: list[str]
    val: list[str]
    test: list[str]


def hold_out(names: Collection[str], share: float, *, seed: int, groups: Groups) -> list[str]:
    """Draw about `share` of the names, at least one, in whole groups."""
    if share == 0:
        return []
    wanted = max(1, round(share * len(names)))
    shuffled = _shuffled_groups(names, seed, groups)
    drawn: list[str] = []
    for group in shuffled:
        if len(drawn) + len(group) <= wanted:
            drawn += group
    smallest = min(shuffled, key=len, default=drawn)
    return sorted(drawn or smallest)


def fold_of(names: Collection[str], fold: int, folds: int, *, seed: int, groups: Groups) -> list[str]:
    """One of `folds` parts of nearly equal size, which together hold every name once."""
    if not 0 <= fold < folds:
        raise UserError(f"data.fold must be from 0 to {folds - 1}, not {fold}")
    parts: list[list[str]] = [[] for _ in range(folds)]
    for group in sorted(_shuffled_groups(names, seed, groups), key=len, reverse=True):
        min(parts, key=len).extend(group)
    return sorted(parts[fold])


def check_disjoint(lists: Sequence[Collection[str]]) -> None:
    counts = Counter(name for names in lists for name in names)
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise UserError(f"listed in more than one of train, validation and test: {name_some(repeated)}")


def stable_hash(*parts: object) -> int:
    """63 bits that are the same on every machine and in every release of every library."""
    return int.from_bytes(hashlib.sha256(ascii(parts).encode()).digest()[:8]) >> 1


def _shuffled_groups(names: Collection[str], seed: int, groups: Groups) -> list[list[str]]:
    members = defaultdict(list)
    for name in sorted(names):
        members[groups[name]].append(name)
    return sorted(members.values(), key=lambda group: stable_hash(seed, _stem(group[0])))


def _stem(name: str) -> str:
    return name.removesuffix(PurePosixPath(name).suffix)
