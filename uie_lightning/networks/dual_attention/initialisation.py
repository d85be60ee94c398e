"""The first weights of the transformer's outer layers, which the paper leaves open.

The picture's only way out is through patches of 2×2 pixels and two layer norms. From random weights these scramble it
and hide its brightness. Here the layers on the way out start by undoing those on the way in.
"""

import math

import torch
from torch import nn

from uie_lightning.networks.initialisation import start_as

# A constant part of every feature vector, and longer than the picture's part, so that a layer norm hardly bends it.
_ANCHOR = 3.0


@torch.no_grad()
def mirror(*, stem: nn.Conv2d, embed: nn.Conv2d, shuffle: nn.Conv2d, mix: nn.Conv2d, head: nn.Conv2d) -> None:
    width = stem.out_channels
    # Cosines are orthogonal and have no mean, which a layer norm would take away.
    waves = torch.cos(math.pi * torch.outer(torch.arange(width) + 0.5, torch.arange(1, 14)) / width)
    waves *= math.sqrt(2 / width)
    colours, anchor, grey = waves[:, :3], _ANCHOR * waves[:, 12], waves[:, :3].sum(1) / 2
    patches = torch.einsum("fkp,ck->fcp", waves[:, :12].unflatten(1, (3, 4)), colours)
    centred = nn.functional.pad(colours[..., None, None], (1, 1, 1, 1))
    start_as(stem, centred, -grey)
    start_as(embed, patches, anchor)
    start_as(shuffle, patches.flatten(1).T * _ANCHOR / math.sqrt(width), grey.repeat_interleave(4))
    start_as(mix, torch.eye(width, 2 * width))
    start_as(head, centred.transpose(0, 1))
