"""torchmetrics' LPIPS, built so that PyTorch 2.16 opens its weights."""

import os
import warnings
from typing import Literal

from torchmetrics.image import LearnedPerceptualImagePatchSimilarity

_TRUST = "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"


def build_lpips(net_type: Literal["alex", "vgg", "squeeze"]) -> LearnedPerceptualImagePatchSimilarity:
    """The file is part of the installed package, and in an old format that PyTorch opens only on trust."""
    earlier = os.environ.get(_TRUST)
    os.environ[_TRUST] = "1"
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", f".*{_TRUST}")
            return LearnedPerceptualImagePatchSimilarity(net_type)
    finally:
        if earlier is None:
            del os.environ[_TRUST]
        else:
            os.environ[_TRUST] = earlier
