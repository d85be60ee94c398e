import sys

import numpy as np
import pytest
import torch
from PIL import Image
from scipy.interpolate import RegularGridInterpolator

from uie_lightning.enhance import DEFAULT_MODEL, enhance
from uie_lightning.errors import UserError
from uie_lightning.export.networks import export_onnx
from uie_lightning.networks import UWCNN, PCAFANet
from uie_lightning.weights.onnx_network import OnnxNetwork
from uie_lightning.weights.onnx_runtime import open_session
from uie_lightning.weights.store import StoredModel, load_model, save_weights


def read_cube(path):
    header, *lines = path.read_text().splitlines()
    size = int(header.removeprefix("LUT_3D_SIZE "))
    table = np.loadtxt(lines).reshape(size, size, size, 3).transpose(2, 1, 0, 3)
    return RegularGridInterpolator([np.linspace(0, 255, size)] * 3, table * 255)


def test_onnx_takes_any_size_and_matches_pytorch(uie, tmp_path, reef):
    assert uie("export", "-o", tmp_path / "a.onnx").exit_code == 0
    assert b"network.py" not in (tmp_path / "a.onnx").read_bytes()
    image = torch.from_numpy(reef(131, 57)).permute(2, 0, 1)[None] / 255
    (result,) = open_session((tmp_path / "a.onnx").read_bytes()).run(None, {"image": image.numpy()})
    with torch.no_grad():
        assert np.allclose(result, load_model(DEFAULT_MODEL).network(image).clamp(0, 1), atol=2e-3)


def test_safetensors_load_again_and_are_not_replaced_unasked(uie, tmp_path, reef):
    path = tmp_path / "a.safetensors"
    uie("export", "-o", path)
    assert np.array_equal(enhance(reef(), path), enhance(reef(), load_model(DEFAULT_MODEL)))
    with pytest.raises(UserError, match="--overwrite"):
        uie("export", "-o", path)


@pytest.mark.parametrize(("model", "share_left"), [(DEFAULT_MODEL, 0.35), ("identity", 0)])
def test_a_cube_table_reproduces_most_of_the_correction(uie, tmp_path, reef, model, share_left):
    pixels = reef(200, 150)
    Image.fromarray(pixels).save(tmp_path / "a.png")
    uie("export", tmp_path / "a.png", "-o", tmp_path / "a.cube", "--model", model)
    wanted = enhance(pixels, model).astype(float)
    error = np.abs(read_cube(tmp_path / "a.cube")(pixels.astype(float)) - wanted).mean()
    assert error <= share_left * np.abs(wanted - pixels).mean() + 0.1


@pytest.fixture(scope="module")
def exports(uie, tmp_path_factory, write_pictures):
    folder, arguments = tmp_path_factory.mktemp("exports"), {"width": 32}
    torch.manual_seed(0)
    model = StoredModel(network=UWCNN(**arguments).eval(), class_name="UWCNN", arguments=arguments, method="m")
    model.image_size = 64
    save_weights(model, folder / "m.safetensors")
    write_pictures(folder / "pictures", ["a.png", "b.png"], size=(100, 80))
    for name, options in (("float.onnx", []), ("int8.onnx", ["--int8", folder / "pictures", "--size", "64x64"])):
        uie("export", "--model", folder / "m.safetensors", "-o", folder / name, *options)
    return folder


@pytest.mark.parametrize(("name", "label"), [("float.onnx", "m onnx"), ("int8.onnx", "m int8")])
def test_an_export_enhances_and_is_evaluated_like_its_checkpoint(exports, hydra_command, reef, tmp_path, name, label):
    found, wanted = (enhance(reef(), exports / file).astype(int) for file in (name, "m.safetensors"))
    assert np.abs(found - wanted).mean() < 1
    data = "data=folder", f"data.root={exports}/pictures", "scores.names=[uciqe]"
    assert hydra_command("evaluate", tmp_path, f"checkpoint={exports / name}", *data)["method"] == label
    assert sys.modules["openvino_telemetry"] is None


def test_int8_is_smaller_and_a_damaged_export_is_named(exports, tmp_path):
    assert (exports / "int8.onnx").stat().st_size < 0.6 * (exports / "float.onnx").stat().st_size
    (tmp_path / "cut.onnx").write_bytes((exports / "float.onnx").read_bytes()[:999])
    with pytest.raises(UserError, match=r"cut\.onnx: damaged"):
        load_model(tmp_path / "cut.onnx")


def test_pcafas_colour_conversions_survive_openvino(tmp_path, reef):
    torch.manual_seed(0)
    arguments = {"width": 4, "blocks": 0, "agsm": False, "fssam": False}
    model = StoredModel(network=PCAFANet(**arguments).eval(), class_name="PCAFANet", arguments=arguments, method="m")
    export_onnx(model, tmp_path / "m.onnx")
    images = torch.from_numpy(reef(50, 30)).permute(2, 0, 1)[None] / 255
    with torch.no_grad():
        found = OnnxNetwork(tmp_path / "m.onnx", full_precision=True)(images)
        torch.testing.assert_close(found, model.network(images).clamp(0, 1), atol=2e-3, rtol=0)
    assert load_model(tmp_path / "m.onnx").method == "m onnx"


def test_a_file_that_openvino_miscomputes_is_never_run_in_it(tmp_path, monkeypatch):
    monkeypatch.setattr(OnnxNetwork, "forward", lambda self, images: 1 - images)
    model = StoredModel(network=UWCNN().eval(), class_name="UWCNN", method="m")
    assert export_onnx(model, tmp_path / "m.onnx", size=(16, 16)) < 1e-4
    with pytest.raises(UserError, match="has not passed"):
        load_model(tmp_path / "m.onnx")
