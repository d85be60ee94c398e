"""From what `--model` names to a corrector. PyTorch is imported only for a model that needs it."""

import gc
import json
from dataclasses import dataclass
from pathlib import Path

from uie_lightning.enhance.correctors import Corrector
from uie_lightning.enhance.cube_file import read_cube
from uie_lightning.enhance.table_pass import TableCorrector
from uie_lightning.enhance.tonefield_pass import FieldCorrector
from uie_lightning.weights.graphs import digest, is_shipped, shipped_graph


@dataclass(frozen=True)
class Model:
    corrector: Corrector
    identity: dict[str, object]
    """Digests of what decides its output."""


def open_model(name: str, *, native: bool = False, device: str = "cpu", network: str | None = None) -> Model:
    if name.lower().endswith(".cube"):
        path = Path(name).expanduser()
        return Model(TableCorrector(read_cube(path)), {"model": digest(path.read_bytes())})
    if device == "cpu" and network is None and (graph := shipped_graph(name)):
        corrector = FieldCorrector(predict=graph.predict, side=graph.side, shapes=graph.shapes)
        return Model(corrector, {"model": graph.model_digest})
    # Importing PyTorch makes a great many objects that never die. Not scanning them shortens a run.
    collecting = gc.isenabled()
    gc.disable()
    try:
        return _open_network(name, native, device, network)
    finally:
        if collecting:
            gc.enable()


def _open_network(name: str, native: bool, device: str, network: str | None) -> Model:
    from uie_lightning.enhance.network_correctors import build_corrector
    from uie_lightning.source_code import source_digests
    from uie_lightning.weights.store import load_model, model_digest

    stored = load_model(name, network=network)
    identity: dict[str, object] = {"model": model_digest(stored)}
    if network is not None or not is_shipped(name):
        code = source_digests(map(type, stored.network.modules()), ignored=("uie_lightning.errors",))
        identity["network code" if network else "package code"] = digest(json.dumps(code).encode())
    return Model(build_corrector(stored, native=native, device=device), identity)
