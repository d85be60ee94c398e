"""Train a model, test its best checkpoint and write the run folder: `python -m uie_lightning.train model=pcafa`."""

from functools import partial

from lightning import seed_everything
from omegaconf import DictConfig

from uie_lightning.metrics.results import read_results
from uie_lightning.runs.assemble import build_data, model_to_train, training_details
from uie_lightning.runs.entry import run_command
from uie_lightning.runs.fitting import fit
from uie_lightning.runs.folder import claim_folder, claim_split
from uie_lightning.runs.launching import devices_for
from uie_lightning.runs.outcome import score_and_record, show
from uie_lightning.runs.scorer import build_scorer
from uie_lightning.runs.tracking import log_outcome, tracked
from uie_lightning.weights.store import model_digest


def train(config: DictConfig) -> None:
    seed_everything(config.seed, workers=True, verbose=False)
    data = build_data(config.data, shuffle_seed=config.seed)
    data.check_trainable()
    other_sets = {str(name): build_data(node, image_size=data.image_size) for name, node in config.also_test.items()}
    scorer = build_scorer(config.scores)
    model = model_to_train(config, data)
    folder = claim_folder(config)
    claim_split(folder, data, first_weights=model_digest(model) if config.init_from else None)
    if (folder / "results.json").exists():
        print("This run has already finished.")
        return show(read_results(folder)[0], folder)

    tracking = tracked(config, folder, method=model.method, dataset=data.source.name)
    with devices_for(config.trainer) as devices, tracking as loggers:
        fitted = fit(config, model, data, folder, loggers, devices)
        if not fitted.trainer.is_global_zero:
            return
        test = partial(
            score_and_record,
            fitted.model,
            scorer=scorer,
            trainer=fitted.trainer,
            fast=config.fast,
            save_images=config.scores.save_images,
            details=training_details(config) | fitted.details,
        )
        # These first, because the run's own results mark it as finished.
        for name, other in other_sets.items():
            show(test(other, folder=folder / "also" / name), folder / "also" / name)
        results = test(data, folder=folder)
        log_outcome(loggers, results, folder)
    show(results, folder)


if __name__ == "__main__":
    run_command(train, "train")
