import importlib
import sys

import pytest

from uie_lightning.source_code import source_digests

FILES = {
    "own_net.py": "import numpy\nfrom own_parts import blocks\nclass Net:\n    '''Mine.'''\n    size = blocks.SIZE\n",
    "own_parts/blocks.py": "from .sizes import SIZE\ndef later():\n    from uie_lightning.errors import UserError\n",
    "own_parts/sizes.py": "SIZE = 1\n",
    "own_parts/unused.py": "",
}


@pytest.fixture
def digests(tmp_path, monkeypatch):
    (tmp_path / "own_parts").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def load(**changes):
        for name, text in FILES.items():
            (tmp_path / name).write_text(text.replace(changes.get("old", "?"), changes.get("new", "")))
        for name in [name for name in sys.modules if name.startswith("own_")]:
            del sys.modules[name]
        importlib.invalidate_caches()
        return source_digests([importlib.import_module("own_net").Net])

    return load


def test_own_imports_are_followed_and_libraries_are_not(digests):
    assert list(digests()) == ["own_net", "own_parts.blocks", "own_parts.sizes", "uie_lightning.errors"]


def test_only_a_change_of_code_changes_a_digest(digests):
    first = digests()
    assert digests(old="'''Mine.'''", new="'''Ours.'''  # a comment\n") == first
    changed = digests(old="SIZE = 1", new="SIZE = 2")
    assert [name for name in first if first[name] != changed[name]] == ["own_parts.sizes"]


def test_a_module_that_is_not_reloaded_keeps_its_digest(digests, tmp_path):
    first = digests()
    (tmp_path / "own_parts/sizes.py").write_text("SIZE = 3")
    assert source_digests([sys.modules["own_net"].Net]) == first


def test_one_network_does_not_depend_on_another():
    from uie_lightning.networks import PCAFANet

    names = source_digests([PCAFANet])
    assert "uie_lightning.networks.pcafa.agsm" in names and not any("baselines" in name for name in names)
