"""Config to objects: the data, the model, the loss, the LightningModule and the Trainer."""

from dataclasses import replace
from functools import partial
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.errors import InstantiationException
from hydra.utils import instantiate
from lightning import Trainer
from lightning.fabric.utilities.exceptions import MisconfigurationException
from omegaconf import DictConfig, OmegaConf

from uie_lightning.data.datamodule import EnhancementDataModule
from uie_lightning.errors import UserError
from uie_lightning.losses.weighted import WeightedLoss
from uie_lightning.runs.naming import method_label
from uie_lightning.training.base import EnhancementModule
from uie_lightning.weights.onnx_network import OnnxNetwork
from uie_lightning.weights.record import NETWORKS_PACKAGE
from uie_lightning.weights.store import StoredModel, load_model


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


def label(config: DictConfig, name: str) -> str:
    return str(config.method or method_label(name, list(HydraConfig.get().overrides.task)))


def new_model(node: DictConfig, *, method: str) -> StoredModel:
    arguments = plain(node)
    class_name = arguments.pop("_target_").removeprefix(NETWORKS_PACKAGE)
    return StoredModel(network=create(node), class_name=class_name, arguments=arguments, method=method)


def chosen_model(config: DictConfig) -> StoredModel:
    return new_model(config.model, method=label(config, HydraConfig.get().runtime.choices["model"]))


def model_to_train(config: DictConfig, data: EnhancementDataModule) -> StoredModel:
    """A new network or the one to fine-tune, with the record of the images that it is about to see."""
    model = chosen_model(config)
    if config.init_from is not None:
        parent = load_model(config.init_from, network=config.network)
        if isinstance(parent.network, OnnxNetwork):
            raise UserError(f"{config.init_from}: an ONNX export cannot be trained; name its checkpoint")
        if type(parent.network) is not type(model.network):
            raise UserError(f"{config.init_from} holds a {parent.class_name}: choose its model= as well")
        named = {override.partition("=")[0] for override in HydraConfig.get().overrides.task}
        for key, value in model.arguments.items():
            if f"model.{key}" in named and parent.arguments.get(key) != value:
                raise UserError(f"{config.init_from} has {key}={parent.arguments.get(key)}, which fine-tuning keeps")
        model = replace(parent, method=model.method)
    test = data.fingerprints(data.split.test)
    used = data.fingerprints(data.split.train + data.split.val).values()
    return replace(
        model,
        image_size=data.image_size,
        seed=config.seed,
        trained_on=sorted({*model.trained_on, *(picture for hashes in used for picture in hashes)}),
        split={"dataset": data.source.name, "test": {name: hashes[0] for name, hashes in test.items()}},
    )


def build_loss(node: DictConfig) -> WeightedLoss:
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
    )


def build_trainer(**arguments: Any) -> Trainer:
    try:
        return Trainer(**arguments)
    except (MisconfigurationException, TypeError, ValueError) as error:
        raise UserError(f"trainer: {error}") from error


def training_details(config: DictConfig) -> dict[str, Any]:
    features = config.loss.perceptual
    return {
        "model": HydraConfig.get().runtime.choices["model"],
        "backbone": features.backbone if features.weight else None,
        "split": config.data.split,
    }
