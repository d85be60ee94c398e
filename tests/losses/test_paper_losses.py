import pytest
import timm
import torch
from safetensors.torch import save_file
from torch import nn

from uie_lightning.errors import UserError
from uie_lightning.losses.perceptual import PerceptualLoss, VGGLayers
from uie_lightning.losses.pixel import L1, Charbonnier
from uie_lightning.losses.structural import SSIMLoss
from uie_lightning.losses.weighted import WeightedLoss


def flat(level):
    return torch.full((1, 3, 32, 32), level)


@pytest.fixture(scope="module")
def feature_loss(tmp_path_factory):
    path = tmp_path_factory.mktemp("backbone") / "resnet.safetensors"
    save_file(timm.create_model("resnet18").state_dict(), path)
    return PerceptualLoss(backbone="resnet18", weights_file=str(path), layers="abcde", layer_weights=[1] * 5)


def test_values_on_flat_pictures():
    assert Charbonnier(epsilon=0.3)(flat(0.5), flat(0.1)).item() == pytest.approx(0.5)
    assert L1(signed=True)(flat(0.5), flat(0.1)).item() == pytest.approx(0.8)
    luminance = (2 * 0.5 * 0.25 + 1e-4) / (0.5**2 + 0.25**2 + 1e-4)
    assert SSIMLoss()(flat(0.5), flat(0.25)).item() == pytest.approx((1 - luminance) / 2, abs=1e-4)
    assert SSIMLoss(signed=True)(flat(0.75), flat(0.625)).item() == pytest.approx((1 - luminance) / 2, abs=1e-4)


def test_terms_are_weighted_in_the_total_and_logged_unweighted():
    total, terms = WeightedLoss({"l1": L1(), "mse": nn.MSELoss()}, {"l1": 2, "mse": 10})(flat(0.5), flat(0.3))
    assert [total.item(), terms["l1"].item(), terms["mse"].item()] == pytest.approx([0.8, 0.2, 0.04])


@pytest.mark.parametrize("level", [0.0, 0.5, 1.0, -0.2, 1.3])
@pytest.mark.parametrize("mixed", [False, True])
def test_gradients_are_finite_on_flat_pictures(level, mixed, feature_loss):
    for loss in (L1(), Charbonnier(), SSIMLoss(signed=True), feature_loss):
        output = flat(level).requires_grad_()
        with torch.autocast("cpu", enabled=mixed):
            loss(output, flat(level).clamp(0, 1)).backward()
        assert output.grad.isfinite().all()


def test_the_feature_loss_passes_gradients_and_holds_no_state(feature_loss):
    output = torch.rand(2, 3, 32, 32, requires_grad=True)
    feature_loss.train()(output, torch.rand(2, 3, 32, 32)).backward()
    assert output.grad.abs().sum() > 0
    assert not feature_loss.state_dict() and not list(feature_loss.parameters())
    assert not any(module.training for module in feature_loss.features.modules())


def test_vgg_layers_are_the_papers():
    with torch.device("meta"):
        with_norm, plain = timm.create_model("vgg19_bn").features, timm.create_model("vgg19").features
    assert VGGLayers(with_norm, ["conv4_4", "conv5_1", "conv5_2", "conv5_3", "conv5_4"]).taps == [36, 40, 43, 46, 49]
    assert len(VGGLayers(plain, ["relu5_4"]).layers) == 36


def test_a_kept_convolution_is_not_overwritten_by_its_relu():
    features = VGGLayers(nn.Sequential(nn.Conv2d(3, 8, 1), nn.ReLU(inplace=True)), ["conv1_1", "relu1_1"])
    convolved, rectified = features(torch.randn(1, 3, 8, 8))
    assert convolved.min() < 0 and rectified.min() == 0


def test_unreadable_weights_stop_the_run_and_name_the_overrides(tmp_path):
    (tmp_path / "broken.pth").write_text("not weights")
    with pytest.raises(UserError, match=r"broken\.pth.*loss\.perceptual\.backbone=.*loss\.perceptual\.weight=0"):
        PerceptualLoss(backbone="resnet18", weights_file=str(tmp_path / "broken.pth"))


def test_the_frozen_backbone_follows_its_module_but_is_not_among_what_ddp_sends():
    loss = PerceptualLoss(backbone="resnet10t", pretrained=False)
    images = torch.rand(2, 1, 3, 32, 32)
    single = loss(*images)
    assert not [*loss.buffers(), *loss.parameters(), *loss.state_dict()]
    assert torch.nn.Sequential(loss).double()[0](*images.double()).item() == pytest.approx(single.item(), rel=1e-3)
