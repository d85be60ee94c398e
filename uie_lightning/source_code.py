"""Digests of the source that computes something, which comments, docstrings and layout do not change."""

import ast
import hashlib
import inspect
import sys
import sysconfig
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, resolve_name
from pathlib import Path

# Results record their versions; an upgrade must not discard a week of training.
_LIBRARIES = frozenset({"torch", "torchvision", "torchmetrics", "lightning", "timm", "kornia", "builtins"})
_INSTALLED = tuple(Path(sysconfig.get_path(kind)) for kind in ("stdlib", "platstdlib", "purelib", "platlib"))
# A module that is loaded keeps its code when its file changes, until a reload gives it a new spec.
_AS_LOADED: dict[str, tuple[ModuleSpec | None, ast.Module]] = {}


def source_digests(objects: Iterable[object], *, ignored: tuple[str, ...] = ()) -> dict[str, str]:
    """A digest of each object's module and of all that they import, by name, other than installed libraries.

    Imports of modules whose names start with one of `ignored` are not followed.
    """
    waiting = {module.__name__ for module in map(inspect.getmodule, objects) if module}
    waiting = {name for name in waiting if _package(name) not in _LIBRARIES | sys.stdlib_module_names}
    packages = {"uie_lightning", *map(_package, waiting)}
    digests: dict[str, str] = {}
    while waiting:
        name = waiting.pop()
        if (tree := _read(name)) is None:
            # Such as a notebook's cells: what cannot be read is never taken for unchanged.
            digests[name] = uuid.uuid4().hex[:16]
            continue
        digests[name] = hashlib.sha256(ast.unparse(tree).encode()).hexdigest()[:16]
        imported = _imports(tree, name, packages)
        waiting |= {other for other in imported if other not in digests and not other.startswith(ignored)}
    return dict(sorted(digests.items()))


def _read(name: str) -> ast.Module | None:
    spec = getattr(sys.modules.get(name), "__spec__", None)
    if spec is None or name not in _AS_LOADED or _AS_LOADED[name][0] is not spec:
        if (path := _file(name)) is None:
            return None
        _AS_LOADED[name] = spec, _WithoutDocstrings().visit(ast.parse(path.read_bytes(), path))
    return _AS_LOADED[name][1]


class _WithoutDocstrings(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
        return None if isinstance(node.value, ast.Constant) else node


def _imports(tree: ast.Module, name: str, packages: set[str]) -> Iterator[str]:
    path = _file(name)
    parent = name if path and path.stem == "__init__" else name.rpartition(".")[0]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if _is_followed(alias.name, packages))
        elif isinstance(node, ast.ImportFrom) and (parent or not node.level):
            module = resolve_name("." * node.level + (node.module or ""), parent)
            if _is_own(module, packages):
                homes = (_home(module, alias.name) for alias in node.names)
                yield from (home for home in homes if _is_followed(home, packages))


def _home(module: str, name: str) -> str:
    """The module behind `from module import name`."""
    # Looking inside a module imports it, and only a package can hold another.
    if ((path := _file(module)) is None or path.stem == "__init__") and _file(f"{module}.{name}"):
        return f"{module}.{name}"
    # Packages such as `networks` hand out their classes from other modules, on first use.
    is_lazy = name not in vars(loaded := sys.modules.get(module, sys))
    return getattr(getattr(loaded, name, None), "__module__", module) if is_lazy else module


def _is_followed(name: str, packages: set[str]) -> bool:
    return _is_own(name, packages) and _file(name) is not None


def _is_own(name: str, packages: set[str]) -> bool:
    if (package := _package(name)) in packages:
        return True
    with suppress(ImportError, ValueError):
        if spec := find_spec(package):
            files = [spec.origin] if spec.origin and spec.has_location else []
            places = map(Path, spec.submodule_search_locations or files)
            return any(not any(map(place.is_relative_to, _INSTALLED)) for place in places) and package not in _LIBRARIES
    return False


def _file(name: str) -> Path | None:
    origin = getattr(sys.modules.get(name), "__file__", None)
    if origin is None:
        with suppress(ImportError, ValueError, AttributeError):
            origin = getattr(find_spec(name), "origin", None)
    return Path(origin) if origin and origin.endswith(".py") else None


def _package(name: str) -> str:
    return name.partition(".")[0]
