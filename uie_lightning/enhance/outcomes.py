"""What became of each file, and the count of them all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from uie_lightning.enhance.plan import Job, Kind
from uie_lightning.errors import name_some

Status = Literal["corrected", "written", "already done", "copied", "passed over", "failed", "stopped"]

_PLANNED = {
    "corrected": "to correct",
    "written": "to write",
    "copied": "to copy",
    "passed over": "to pass over",
    "failed": "would fail",
}


@dataclass(frozen=True)
class Outcome:
    job: Job
    status: Status
    messages: Sequence[str] = ()
    """The error of a file that failed, or else warnings."""


def summary(outcomes: Sequence[Outcome], *, planned: bool = False) -> list[str]:
    """The number of files given, lines that add up to it, and then the comparisons."""
    given = [outcome for outcome in outcomes if outcome.job.kind != "comparison"]
    comparisons = [outcome for outcome in outcomes if outcome.job.kind == "comparison"]
    also = [f"Also {', '.join(_counts(comparisons, planned))}"] if comparisons else []
    return [f"{_count(len(given), 'file')} given", *(f"  {line}" for line in _counts(given, planned)), *also]


def plan_line(outcome: Outcome) -> str:
    job = outcome.job
    if outcome.status == "failed":
        return f"{_PLANNED['failed']}: {job.source}: {outcome.messages[0]}"
    detail = f"({job.passed_over})" if job.passed_over else f"-> {job.target}"
    return f"{_PLANNED.get(outcome.status, outcome.status)}: {job.source} {detail}"


def _counts(outcomes: Sequence[Outcome], planned: bool) -> list[str]:
    lines = []
    for status in get_args(Status):
        for kind in get_args(Kind):
            if jobs := [outcome.job for outcome in outcomes if (outcome.status, outcome.job.kind) == (status, kind)]:
                reasons = name_some(sorted({job.passed_over for job in jobs if job.passed_over}))
                verb = _PLANNED.get(status, status) if planned else status
                lines.append(f"{_count(len(jobs), kind)} {verb}" + (f" ({reasons})" if reasons else ""))
    return lines


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
