"""Writing the corrected files in the background, while the page asks how far it is."""

import threading
from contextlib import closing
from typing import Any

from uie_lightning.enhance.batch import Batch
from uie_lightning.enhance.looks import Looks
from uie_lightning.enhance.outcomes import Outcome, summary
from uie_lightning.enhance.plan import Job, pictures
from uie_lightning.errors import explain
from uie_lightning.preview.adjustments import Scope
from uie_lightning.preview.dive import Dive


class Writing:
    """One run, with the controls as they were at its start."""

    def __init__(self, dive: Dive, looks: Looks, scope: Scope) -> None:
        self._jobs = dive.jobs if scope is None else scope
        self._places = {job: place for place, job in enumerate(dive.tiles)}
        self._files = None if scope is None else [self._places[job] for job in scope]
        self._outcomes: list[Outcome] = []
        self._notes: list[str] = []
        self._clip: dict[str, Any] | None = None
        self._error: str | None = None
        self._batch = Batch(looks, dive.output, replace="outdated", on_frame=self._at, on_note=self._notes.append)
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def stop(self) -> None:
        self._batch.stop()

    def wait(self) -> None:
        self._thread.join()

    def describe(self, since: int) -> dict[str, Any]:
        """`since` is the number of outcomes that the page has already."""
        running, outcomes = self.running, list(self._outcomes)
        listed = [outcome for outcome in outcomes if not outcome.job.passed_over]
        return {
            "running": running,
            "files": self._files,
            "total": sum(not job.passed_over for job in self._jobs),
            "outcomes": [self._plain(outcome) for outcome in listed[since:]],
            "clip": self._clip if running else None,
            "summary": [] if running else [line.strip() for line in summary(outcomes)[1:]],
            "notes": list(self._notes),
            "error": self._error,
        }

    def _plain(self, outcome: Outcome) -> dict[str, Any]:
        job = outcome.job
        # The option is one of the other command's.
        messages = [text.replace("you pass --", "you run uie enhance with --") for text in outcome.messages]
        return {"file": self._places.get(job), "name": job.name, "status": outcome.status, "messages": messages}

    def _at(self, job: Job, seconds: float) -> None:
        self._clip = {"name": job.name, "seconds": seconds}

    def _run(self) -> None:
        try:
            with closing(self._batch.run(self._jobs)) as outcomes:
                for outcome in outcomes:
                    self._outcomes.append(outcome)
                    self._clip = None
        except Exception as error:
            self._error = say_why(error)


def already_written(dive: Dive, looks: Looks) -> list[int]:
    """The tiles whose output is what the present controls make."""
    present = [job for job in pictures(dive.tiles) if job.target.exists()]
    outcomes = Batch(looks, dive.output, replace="outdated").dry_run(present) if present else ()
    done = {outcome.job for outcome in outcomes if outcome.status == "already done"}
    return [place for place, job in enumerate(dive.tiles) if job in done]


def say_why(error: Exception) -> str:
    """A strange file can set off any fault in a decoder, and the page must still go on."""
    return explain(error, memory_advice="close other programs") or f"{type(error).__name__}: {error}"
