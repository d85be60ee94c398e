"""Score a checkpoint or a classical method: `python -m uie_lightning.evaluate checkpoint=best.ckpt data=u45`."""

from pathlib import Path
from typing import TYPE_CHECKING

from uie_lightning.errors import UserError
from uie_lightning.runs.entry import run_command

if TYPE_CHECKING:
    from uie_lightning.runs.job import Job
    from uie_lightning.runs.run import Run


def evaluate(job: "Job") -> "Run":
    if "data" not in job.config:
        raise UserError("choose the dataset with data=NAME; --help lists them")
    # Imported here, so that --help and a mistyped override need not wait for PyTorch.
    from uie_lightning.runs import assemble, fitting, folder, outcome, run

    model, size = assemble.model_to_evaluate(job), job.config.data.image_size
    if job.config.checkpoint and (edited := folder.edited_since(Path(job.config.checkpoint), model.network)):
        print(f"Changed since this checkpoint was trained: {edited}. It is scored with today's code.")
    if size == "trained":
        size = model.image_size if model.split else 256
    data, testing = assemble.build_data(job.config.data, image_size=size), outcome.build_testing(job)
    # Nothing is launched: the first of the trainer's devices scores every image, so none is counted twice.
    trainer = fitting.build_trainer(assemble.trainer_arguments(job.config))
    if trainer.is_global_zero:
        with folder.evaluation_folder(job):
            outcome.show(outcome.score_and_record(model, data, testing, trainer, job.folder), job.folder)
    return run.Run(job.folder)


if __name__ == "__main__":
    run_command(evaluate, "evaluate")
