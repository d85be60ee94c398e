"""A sweep's job in a process of its own, so that a crash or the system's memory killer ends only that job."""

import pickle
import subprocess
import sys
import tempfile
import traceback
from importlib import import_module
from pathlib import Path

from uie_lightning.errors import UserError, explain
from uie_lightning.runs.job import Job


def explain_job(error: Exception) -> str | None:
    return explain(error, memory_advice="lower data.batch_size or data.image_size")


def run_apart(job: Job) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        fault = Path(scratch, "fault.txt")
        code = subprocess.run([sys.executable, "-m", __name__, fault], input=pickle.dumps(job), check=False).returncode
        if fault.exists():
            raise UserError(fault.read_text(encoding="utf-8"))
    if code:
        cause = f"was killed by signal {-code}, perhaps for lack of memory" if code < 0 else f"ended with code {code}"
        raise UserError(f"the job's process {cause}")


def _work(job: Job, fault: Path) -> None:
    try:
        getattr(import_module(f"uie_lightning.{job.command}"), job.command)(job)
    except KeyboardInterrupt:
        fault.write_text("the job was stopped", encoding="utf-8")
    except Exception as error:
        fault.write_text(explain_job(error) or traceback.format_exc(), encoding="utf-8")


if __name__ == "__main__":
    _work(pickle.load(sys.stdin.buffer), Path(sys.argv[1]))
