"""Config to objects: the data, the model, the loss, the LightningModule and its callbacks."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import instantiate
from lightning import Callback, seed_everything
from omegaconf import DictConfig, OmegaConf

from uie_lightning.data.datamodule import EnhancementDataModule
from uie_lightning.errors import UserError
from uie_lightning.losses.weighted import WeightedLoss
from uie_lightning.networks.cost import count_parameters
from uie_lightning.runs.job import Job
from uie_lightning.training.base import EnhancementModule
from uie_lightning.weights.onnx_network import OnnxNetwork
from uie_lightning.weights.record import NETWORKS_PACKAGE
from uie_lightning.weights.store import StoredModel, load_model, read_checkpoint


def plain(node: DictConfig) -> Any:
    return OmegaConf.to_container(node, resolve=True, throw_on_missing=True)


def create(node: Any, /, *positional: Any, **arguments: Any) -> Any:
    """Hydra's `instantiate`, with plain containers as arguments and a refused argument as a one-line error."""
    try:
        # Called as a partial because `instantiate` would turn dataclass arguments into configs and back.
        return instantiate(node, _convert_="all", _partial_=True)(*positional, **arguments)
    except InstantiationException as error:
        if isinstance(error.__cause__, UserError):
            raise error.__cause__ from None
        raise UserError(" ".join(str(error).split())) from error
    except (TypeError, ValueError) as error:
        raise UserError(f"{node['_target_']}: {error}") from error


def build_data(node: DictConfig, **arguments: Any) -> EnhancementDataModule:
    return create(plain(node), **arguments)


def build_other_sets(job: Job, image_size: int | None) -> dict[str, EnhancementDataModule]:
    sets = {}
    for name, node in job.config.also_test.items():
        # A user's own pairs have no test part and no name of their own, and nothing is trained on them here.
        is_own = job.choices.get(f"data@also_test.{name}") in ("paired", "own")
        whole = {"name": name, "test_share": 1} if is_own else {}
        unnamed = {key: value for key, value in whole.items() if not job.names(f"also_test.{name}.{key}")}
        sets[str(name)] = build_data(node, image_size=image_size, **unnamed)
    return sets


def new_model(node: DictConfig, *, method: str) -> StoredModel:
    arguments = plain(node)
    class_name = arguments.pop("_target_").removeprefix(NETWORKS_PACKAGE)
    return StoredModel(network=create(node), class_name=class_name, arguments=arguments, method=method)


def chosen_model(job: Job, weights: str | None = None) -> StoredModel:
    """The job's `model`, new or with the weights of a file: one of ours, or a plain state dict."""
    model = new_model(job.config.model, method="")
    is_trained = job.command == "train" and count_parameters(model.network) > 0
    method = job.label(str(job.choices["model"]), is_trained=is_trained)
    if weights is None:
        return replace(model, method=method)
    loaded = load_model(weights, network=job.config.network or model.class_name, arguments=model.arguments)
    for key, value in model.arguments.items():
        if job.names(f"model.{key}") and loaded.arguments.get(key) != value:
            raise UserError(f"{weights} has {key}={loaded.arguments.get(key)}, which cannot be changed")
    return replace(loaded, method=method)


def model_to_evaluate(job: Job) -> StoredModel:
    config = job.config
    if (config.checkpoint is None) == ("model" not in config) or (config.checkpoint and config.weights):
        raise UserError("give checkpoint=FILE; or model=NAME, with weights=FILE unless the method has none")
    if config.checkpoint is not None:
        model = load_model(config.checkpoint, network=config.network)
        return replace(model, method=job.label(model.method, is_trained=False))
    model = chosen_model(job, config.weights)
    if config.weights is None and count_parameters(model.network):
        raise UserError(f"{model.method} has to be trained first; give a checkpoint=FILE, or its authors' weights=FILE")
    return model


def model_to_train(job: Job, data: EnhancementDataModule, extend: int | None) -> StoredModel:
    """A new network or the one to fine-tune, with the record of the images that it is about to see."""
    seed_everything(job.config.seed, workers=True, verbose=False)
    model = chosen_model(job, job.config.init_from)
    if isinstance(model.network, OnnxNetwork):
        raise UserError(f"{job.config.init_from}: an ONNX export cannot be trained; name its checkpoint")
    test = data.fingerprints(data.split.test)
    used = [*data.fingerprints(data.split.train + data.split.val).values(), data.unlabelled_fingerprints()]
    # A method without weights learns nothing from them.
    used *= count_parameters(model.network) > 0
    return replace(
        model,
        method=f"{model.method} extend={extend}" if extend and not job.config.method else model.method,
        image_size=data.image_size,
        seed=job.config.seed,
        trained_on=sorted({*model.trained_on, *(picture for hashes in used for picture in hashes)}),
        split={"dataset": data.source.name, "test": {name: hashes[0] for name, hashes in test.items()}},
    )


def with_weights(model: StoredModel, checkpoint: Path) -> StoredModel:
    """The network that was trained, since a class from a notebook or a script cannot be imported to build another."""
    state = read_checkpoint(checkpoint)["state_dict"]
    own = {name.removeprefix("network."): tensor for name, tensor in state.items() if name.startswith("network.")}
    model.network.zero_grad()
    model.network.cpu().load_state_dict(own)
    return model


def build_loss(node: DictConfig) -> WeightedLoss:
    if unweighted := [name for name, term in node.items() if not isinstance(term, DictConfig) or "weight" not in term]:
        raise UserError(f"loss.{unweighted[0]!s} needs a weight, such as +loss.{unweighted[0]!s}.weight=1")
    terms = {name: term for name, term in plain(node).items() if term["weight"] != 0}
    if not terms:
        raise UserError("every term of the loss has weight 0")
    weights = {name: term.pop("weight") for name, term in terms.items()}
    return WeightedLoss({name: create(term) for name, term in terms.items()}, weights)


def build_module(config: DictConfig, model: StoredModel) -> EnhancementModule:
    return create(
        config.recipe.module,
        network=model.network.train(),
        loss=build_loss(config.loss),
        optimizer=partial(create, plain(config.optim.optimizer)),
        schedule=partial(create, plain(config.optim.schedule)),
        record=model,
        augment=create(config.recipe.augment) if config.recipe.augment else None,
        ema=config.recipe.ema,
    )


@dataclass(frozen=True)
class Training:
    """All that fitting needs to know of a config."""

    module: EnhancementModule
    callbacks: list[Callback]
    fast: bool
    compile: bool | str
    optimizer: dict[str, Any]


def build_training(config: DictConfig, model: StoredModel) -> Training:
    callbacks = [create(callback) for callback in config.recipe.callbacks.values() if callback]
    return Training(build_module(config, model), callbacks, config.fast, config.compile, plain(config.optim.optimizer))


def trainer_arguments(config: DictConfig, extend: int | None = None) -> dict[str, Any]:
    return plain(config.trainer) | ({"max_epochs": extend, "max_steps": -1} if extend else {})
