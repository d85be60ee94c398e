import pytest
from PIL import Image


@pytest.fixture
def dive(tmp_path, reef):
    folder = tmp_path / "dive"
    (folder / "day 2").mkdir(parents=True)
    Image.fromarray(reef()).save(folder / "a.png")
    Image.fromarray(reef(40, 70)).save(folder / "day 2" / "[b], 珊瑚.JPG")
    return folder
