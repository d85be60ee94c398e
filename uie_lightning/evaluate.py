"""Score a checkpoint or a classical method: `python -m uie_lightning.evaluate checkpoint=best.ckpt data=u45`."""

from omegaconf import DictConfig

from uie_lightning.errors import UserError
from uie_lightning.networks.cost import count_parameters
from uie_lightning.runs import assemble
from uie_lightning.runs.entry import run_command
from uie_lightning.runs.folder import claim_folder
from uie_lightning.runs.outcome import score_and_record, show
from uie_lightning.runs.scorer import build_scorer
from uie_lightning.weights.store import load_model


def evaluate(config: DictConfig) -> None:
    if "data" not in config:
        raise UserError("choose the dataset with data=NAME; --help lists them")
    if (config.checkpoint is None) == ("model" not in config):
        raise UserError("give either checkpoint=FILE or, for a method without weights, model=NAME")
    if config.checkpoint is not None:
        model = load_model(str(config.checkpoint), network=config.network)
        model.method = assemble.label(config, model.method)
    elif count_parameters((model := assemble.chosen_model(config)).network):
        raise UserError(f"{model.method} has to be trained first; then give its checkpoint=FILE in place of model=")

    size = config.data.image_size
    if size == "trained":
        size = model.image_size if model.split else 256
    data = assemble.build_data(config.data, image_size=size)
    # Nothing is launched: the first of the trainer's devices scores every image, so none is counted twice.
    trainer = assemble.build_trainer(**assemble.plain(config.trainer), logger=False)
    if not trainer.is_global_zero:
        return
    scorer, folder = build_scorer(config.scores), claim_folder(config)
    results = score_and_record(
        model,
        data,
        scorer=scorer,
        folder=folder,
        trainer=trainer,
        fast=config.fast,
        save_images=config.scores.save_images,
    )
    show(results, folder)


if __name__ == "__main__":
    run_command(evaluate, "evaluate")
