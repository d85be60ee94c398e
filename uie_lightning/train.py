"""Train a model, test its best checkpoint and write the run folder: `python -m uie_lightning.train model=pcafa`."""

from typing import TYPE_CHECKING

from uie_lightning.runs.entry import run_command

if TYPE_CHECKING:
    from uie_lightning.runs.job import Job
    from uie_lightning.runs.run import Run


def train(job: "Job") -> "Run":
    # Imported here, so that --help and a mistyped override need not wait for PyTorch.
    from uie_lightning.networks.cost import count_parameters
    from uie_lightning.runs import assemble, fitting, folder, identity, launching, outcome, run, tracking

    config = job.config
    data = assemble.build_data(config.data, shuffle_seed=config.seed)
    data.check_trainable()
    other_sets = assemble.build_other_sets(job, data.image_size)
    with folder.training_folder(job, data, identity.identify(config, data, other_sets)) as extend:
        if (job.folder / "results.json").exists():
            return outcome.show_finished(job, extend)
        testing, model = outcome.build_testing(job), assemble.model_to_train(job, data, extend)
        details = outcome.training_details(job, data)
        with (
            launching.own_gpu(assemble.trainer_arguments(config, extend), job.shared_gpus) as arguments,
            tracking.tracked(job, method=model.method, dataset=data.source.name) as loggers,
        ):
            if count_parameters(model.network):
                fitted = fitting.fit(assemble.build_training(config, model), data, arguments, job.folder, loggers)
                trainer, details = fitted.trainer, details | fitted.details
                model = assemble.with_weights(model, fitted.best) if trainer.is_global_zero else model
            else:
                trainer = fitting.build_trainer(arguments)
            if trainer.is_global_zero:
                results = outcome.test_every_set(model, data, other_sets, testing, trainer, job.folder, details)
                tracking.log_outcome(loggers, results, job.folder)
    return run.Run(job.folder)


if __name__ == "__main__":
    run_command(train, "train")
