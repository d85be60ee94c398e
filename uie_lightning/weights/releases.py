"""The comparison methods' tensors as their authors name and shape them, translated into ours."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch

from uie_lightning.weights.state_dicts import State


@dataclass(frozen=True)
class Release:
    names: dict[str, str | None]
    """A pattern for the start of their names, and what replaces it. None drops a layer that they never call."""
    reshape: Callable[[State], State] = dict
    arguments: dict[str, Any] = field(default_factory=dict)
    """What their program does differently from our defaults."""

    def renamed(self, name: str) -> str | None:
        for pattern, ours in self.names.items():
            if found := re.match(rf"(?:{pattern})(?=\.|$)", name):
                return ours and found.expand(ours) + name[found.end() :]
        return name


def translate(class_name: str, state: State) -> tuple[State, dict[str, Any]]:
    """The state under our names, and the arguments that it needs. Names that are not the authors' stay as they are."""
    release = _RELEASES.get(class_name)
    if release is None or all(release.renamed(name) == name for name in state):
        return state, {}
    renamed = {ours: tensor for name, tensor in state.items() if (ours := release.renamed(name))}
    try:
        return release.reshape(renamed), release.arguments
    except (RuntimeError, LookupError, ValueError):
        # They are another network's tensors, which loading will name.
        return renamed, release.arguments


def _liteenhance() -> Release:
    names: dict[str, str | None] = {"input": "stem", "output": "head"}
    for number, unit in enumerate(("shallow", "deep.0", "deep.1", "gather"), 1):
        places = (0, 1, 4, 5) if unit == "gather" else (0, 1, 3, 4)
        layers = zip(("DW", "BN", "PW", "BNN"), places, strict=True)
        names |= {f"block{number}.{layer}": f"{unit}.{place}" for layer, place in layers}
    return Release(names | {"block4.SE.fc.0": "gather.3.fc1", "block4.SE.fc.2": "gather.3.fc2"})


def _unet() -> Release:
    parts = {"down": "encoder", "up": "decoder"}
    names = {f"{theirs}{level + 1}.model": f"{ours}.{level}" for theirs, ours in parts.items() for level in range(8)}
    return Release({**names, "final.2": "head.1.1"})


def _waternet() -> Release:
    """The PyTorch port tnwei/waternet, whose weights were trained on far weaker equalisation than the paper's."""
    parts = {"cmg": "confidence", "wb_refiner": "refiners.0", "ce_refiner": "refiners.1", "gc_refiner": "refiners.2"}
    names = {f"{theirs}.conv{i + 1}": f"{ours}.{2 * i}" for theirs, ours in parts.items() for i in range(8)}
    return Release({**names}, arguments={"weak_clahe": True})


def _uwcnn() -> Release:
    layers = [*(f"groups.{group}.{layer}.0" for group in range(3) for layer in range(3)), "head"]
    return Release(
        {
            f"model_h/conv2d_dehaze{number}/{theirs}": f"{layer}.{ours}"
            for number, layer in enumerate(layers, 1)
            for theirs, ours in (("w", "weight"), ("biases", "bias"))
        }
        | {"model_[cf]/.*": None},
        _from_uwcnn,
    )


def _from_uwcnn(state: State) -> State:
    """TensorFlow's kernels are H×W×in×out, and the image follows the first group's maps where ours precedes them."""
    state = {name: tensor.permute(3, 2, 0, 1) if tensor.ndim == 4 else tensor for name, tensor in state.items()}
    first = 3 * len(state["groups.0.0.0.weight"])
    for name in ("groups.1.0.0.weight", "groups.2.0.0.weight", "head.weight"):
        maps, image, later = state[name].tensor_split([first, first + 3], dim=1)
        state[name] = torch.cat([image, maps, later], dim=1)
    return state


def _ushape() -> Release:
    blocks = {"Conv1": "stem.0", "Conv1_1": "stem.1", "Conv5": "sgfmt.out"}
    names: dict[str, str | None] = {
        r"Conv|linear_encoding|feature_to_rgb.[123].conv_1": None,
        "feature_to_rgb.0.conv_1": "head",
        r"rgb_to_feature.(\d).conv_1": r"inlets.\1.0",
        "bn": "sgfmt.embed.0",
        "Conv_x": "sgfmt.embed.2",
        "position_encoding.position_embeddings": "sgfmt.position",
        "pre_head_ln": "sgfmt.layers.4",
    }
    layer, ours = r"mtc.encoder.layer.(\d)", r"cmsfft.layers.\1"
    names |= {f"{layer}.attn_norm": f"{ours}.keys_and_values.0"}
    names |= {rf"{layer}.channel_attn.(key|value).(\d).weight": rf"{ours}.keys_and_values.1.weight#\2\3"}
    for index in range(4):
        number, up, scale = index + 1, 5 - index, f"{ours}.scales.{index}"
        if index:
            blocks |= {f"Conv{number}": f"encoder.{index - 1}.0", f"Conv{number}_1": f"encoder.{index - 1}.1"}
        blocks |= {f"Up{up}": f"decoder.{index}.up.1"}
        blocks |= {f"Up_conv{up}": f"decoder.{index}.merge.0", f"Up_conv{up}_1": f"decoder.{index}.merge.1"}
        attention, mlp = (f"transformer.net.{2 * index + half}.fn" for half in range(2))
        names |= {
            f"coatt{up}.mlp_x.1": f"decoder.{index}.skip_gate",
            f"coatt{up}.mlp_g.1": f"decoder.{index}.decoder_gate",
            f"{attention}.norm": f"sgfmt.layers.{index}.norm1",
            f"{attention}.fn": f"sgfmt.layers.{index}.attn",
            f"{mlp}.norm": f"sgfmt.layers.{index}.norm2",
            f"{mlp}.fn.net.0": f"sgfmt.layers.{index}.mlp.fc1",
            f"{mlp}.fn.net.3": f"sgfmt.layers.{index}.mlp.fc2",
            f"mtc.embeddings_{number}.patch_embeddings": f"cmsfft.embeddings.{index}",
            f"mtc.embeddings_{number}.position_embeddings": f"cmsfft.positions.{index}",
            f"mtc.encoder.encoder_norm{number}": f"cmsfft.norms.{index}",
            f"mtc.reconstruct_{number}.conv": f"cmsfft.reconstructions.{index}.1",
            f"mtc.reconstruct_{number}.norm": f"cmsfft.reconstructions.{index}.2",
            f"{layer}.attn_norm{number}": f"{scale}.queries.0",
            rf"{layer}.channel_attn.query{number}.(\d).weight": rf"{scale}.queries.1.weight#\2",
            f"{layer}.channel_attn.out{number}": f"{scale}.out",
            f"{layer}.ffn_norm{number}": f"{scale}.mlp.0",
            f"{layer}.ffn{number}": f"{scale}.mlp.1",
        }
    convolutions = {"conv_1": "project.2", "conv_2": "residual.0.2", "conv_3": "residual.1.2"}
    names |= {f"{block}.{conv}": f"{blocks[block]}.{convolutions[conv]}" for block in blocks for conv in convolutions}
    return Release(names, _from_ushape)


def _from_ushape(state: State) -> State:
    """Their heads' matrices, numbered after a #, are one matrix here; and position tables have no batch axis."""
    parts: dict[str, list[torch.Tensor]] = {}
    for name in sorted(state):
        parts.setdefault(name.partition("#")[0], []).append(state[name][0] if "position" in name else state[name])
    return {name: torch.cat(heads) if len(heads) > 1 else heads[0] for name, heads in parts.items()}


_RELEASES = {
    "FUnIEGAN": _unet(),
    "LiteEnhanceNet": _liteenhance(),
    "UGAN": _unet(),
    "UShapeTransformer": _ushape(),
    "UWCNN": _uwcnn(),
    "WaterNet": _waternet(),
}
