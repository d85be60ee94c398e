"""Train a model, test its best checkpoint and write the run folder: `python -m uie_lightning.train model=pcafa`."""

import time

from lightning import seed_everything
from omegaconf import DictConfig

from uie_lightning.metrics.results import read_results
from uie_lightning.runs import assemble
from uie_lightning.runs.entry import run_command
from uie_lightning.runs.folder import claim_folder, claim_split
from uie_lightning.runs.outcome import build_scorer, score_and_record, show
from uie_lightning.runs.tracking import log_test_scores, tracked
from uie_lightning.training.checkpoints import best_checkpoint
from uie_lightning.weights.store import load_model


def train(config: DictConfig) -> None:
    seed_everything(config.seed, workers=True, verbose=False)
    data = assemble.build_data(config.data, shuffle_seed=config.seed)
    data.check_trainable()
    folder = claim_folder(config)
    claim_split(folder, data)
    if (folder / "results.json").exists():
        print("This run has already finished.")
        return show(read_results(folder)[0], folder)

    model = assemble.model_to_train(config, data)
    module = assemble.build_module(config, model)
    scorer = build_scorer(config.scores)
    with tracked(config, folder, model.method) as loggers:
        trainer = assemble.build_trainer(config, module, data, folder, loggers)
        last = folder / "checkpoints" / "last.ckpt"
        resuming = last.exists()
        if trainer.is_global_zero:
            print(f"{'Resuming' if resuming else 'Training'} {model.method} on {data.describe()}, in {folder}")
        start = time.perf_counter()
        trainer.fit(module, data, ckpt_path=last if resuming else None, weights_only=True)
        seconds = None if resuming else time.perf_counter() - start
        best = best_checkpoint(trainer, folder / "checkpoints")
        if not trainer.is_global_zero:
            return
        own_class = model.class_name if "." in model.class_name else None
        results = score_and_record(
            load_model(best, network=own_class),
            data,
            scorer,
            folder,
            device=trainer.strategy.root_device,
            save_images=config.scores.save_images,
            limit_batches=trainer.limit_test_batches,
            details=assemble.training_details(config) | {"train_seconds": seconds},
        )
        log_test_scores(loggers, results)
    show(results, folder)


if __name__ == "__main__":
    run_command(train, "train")
