"""Loading a model from a checkpoint, a weights file, an ONNX export or a name, and saving compact weights."""

import hashlib
import json
from base64 import b64decode, b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from uie_lightning import networks
from uie_lightning.errors import UserError
from uie_lightning.imaging.fingerprint import FINGERPRINT_BYTES
from uie_lightning.media.atomic import atomic_path
from uie_lightning.weights.build import build_network, build_with_state, network_name
from uie_lightning.weights.graphs import SHIPPED
from uie_lightning.weights.onnx_network import OnnxNetwork
from uie_lightning.weights.record import IMPLIED_IN_FORMAT_1, RECORD_KEY, ModelRecord, read_record
from uie_lightning.weights.state_dicts import find_state, read_pickle

WITHOUT_WEIGHTS = {"identity": "Identity", "udcp": "UDCP", "fusion": "Fusion", "rghs": "RGHS"}
_NAME_THE_CLASS = "For a plain state dict, name its class with --network (model=NAME weights=FILE for evaluate)"


@dataclass(kw_only=True)
class StoredModel(ModelRecord):
    network: nn.Module


def load_model(
    name_or_path: str | Path, *, network: str | None = None, arguments: Mapping[str, Any] | None = None
) -> StoredModel:
    """Load a model on the CPU, in evaluation mode.

    `network` is a class of `uie_lightning.networks` or the import path of a user's own. A plain state dict needs it,
    and is the only kind of file that uses `arguments`.
    """
    name = str(name_or_path)
    if name in WITHOUT_WEIGHTS:
        class_name = WITHOUT_WEIGHTS[name]
        return StoredModel(network=getattr(networks, class_name)().eval(), class_name=class_name, method=name)
    shipped = {file.stem: file for file in sorted(SHIPPED.glob("*.safetensors"))}
    path = shipped.get(name, Path(name).expanduser())
    if not path.is_file():
        raise UserError(f"{name}: no such file, and not one of {', '.join([*shipped, *WITHOUT_WEIGHTS])}")
    if path.suffix.lower() == ".cube":
        raise UserError(f"{path}: is a colour table and holds no network; apply it with uie enhance --model")
    if path.suffix.lower() == ".onnx":
        exported = OnnxNetwork(path)
        return StoredModel(network=exported, **vars(read_record(exported.record(), path)))
    network = network and network_name(network)
    is_safetensors = path.suffix.lower() == ".safetensors"
    plain, state = _read_weights(path) if is_safetensors else _read_network(path, is_named=network is not None)
    if plain is None and network is not None:
        built, used = build_with_state(network, arguments or {}, find_state(state, path), path)
        return StoredModel(network=built, class_name=network, arguments=used, method=path.stem)
    if plain is None:
        raise UserError(f"{path}: not a uie_lightning checkpoint or weights file. {_NAME_THE_CLASS}")
    record = read_record(plain, path)
    if name in shipped:
        record.method = name
    return StoredModel(network=build_network(record, state, path, network), **vars(record))


def save_weights(model: StoredModel, path: Path, *, compact: bool = False) -> None:
    """Write the network and its record, without any training state, as safetensors.

    `compact` rounds the weights to half precision, and joins the training fingerprints into one Base64 string.
    """
    state = {name: tensor.cpu().contiguous() for name, tensor in model.network.state_dict().items()}
    plain = model.to_plain()
    if compact:
        state = {name: tensor.half() if tensor.is_floating_point() else tensor for name, tensor in state.items()}
        plain["trained_on"] = b64encode(bytes.fromhex("".join(model.trained_on))).decode()
    with atomic_path(path) as partial:
        partial.write_bytes(save(state, metadata={RECORD_KEY: json.dumps(plain)}))


def model_digest(model: StoredModel) -> str:
    """Names a model by its contents, since a checkpoint's path stays the same while training goes on."""
    weights = {name: tensor.cpu().contiguous().clone() for name, tensor in model.network.state_dict().items()}
    # Ledgers know a model from format 1 by its digest without these.
    implied = IMPLIED_IN_FORMAT_1.get(model.class_name, {}).items()
    arguments = dict(item for item in model.arguments.items() if item not in implied)
    description = json.dumps([model.class_name, arguments, model.image_size], sort_keys=True)
    return hashlib.sha256(description.encode() + save(weights)).hexdigest()[:16]


def read_checkpoint(path: Path) -> dict[str, Any]:
    """A Lightning checkpoint's plain values and tensors. Nothing in the file runs."""
    checkpoint = read_pickle(path)
    if not isinstance(checkpoint, dict):
        raise UserError(f"{path}: not a uie_lightning checkpoint or weights file")
    return checkpoint


def _read_network(path: Path, *, is_named: bool) -> tuple[object, Any]:
    """The record and the network's state; or None and whatever someone else's file holds."""
    try:
        checkpoint, prefix = read_pickle(path, stand_ins=is_named), "network."
    except UserError as error:
        raise UserError(f"{error}" if is_named else f"{error}. {_NAME_THE_CLASS}") from error
    if not isinstance(checkpoint, dict) or RECORD_KEY not in checkpoint:
        return None, checkpoint
    saved = checkpoint.get("state_dict", {})
    if not isinstance(saved, dict) or not all(isinstance(tensor, Tensor) for tensor in saved.values()):
        raise UserError(f"{path}: not a uie_lightning checkpoint or weights file")
    state = {name.removeprefix(prefix): tensor for name, tensor in saved.items() if name.startswith(prefix)}
    return checkpoint.get(RECORD_KEY), state


def _read_weights(path: Path) -> tuple[object, dict[str, Tensor]]:
    try:
        with safe_open(path, framework="pt") as file:
            names = file.keys()
            plain = json.loads((file.metadata() or {}).get(RECORD_KEY, "null"))
            if isinstance(plain, dict) and isinstance(joined := plain.get("trained_on"), str):
                plain["trained_on"] = b64decode(joined, validate=True).hex(" ", -FINGERPRINT_BYTES).split()
            return plain, {name: file.get_tensor(name) for name in names}
    except (SafetensorError, ValueError) as error:
        raise UserError(f"{path}: damaged, or not a safetensors file") from error
