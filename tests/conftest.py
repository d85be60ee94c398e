import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    folder = os.environ.get("UIE_DATA_DIR")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs real data: set UIE_DATA_DIR")
    return Path(folder)
