"""The U-shape Transformer's skip connections: the channel-wise multi-scale feature fusion transformer (CMSFFT)."""

import math

import torch
from timm.layers import Mlp
from torch import Tensor, nn
from torch.nn import functional

_HEADS = 4
_DROPOUT = 0.1
_PATCHES = (32, 16, 8, 4)


class ChannelTransformer(nn.Module):
    """Cuts four encoder maps into the same number of patches, and lets each channel attend to those of all four."""

    def __init__(self, *, widths: list[int], image_size: int, depth: int) -> None:
        super().__init__()
        scales = list(zip(widths, _PATCHES, strict=True))
        self.side = image_size // _PATCHES[0]
        self.embeddings = nn.ModuleList(nn.Conv2d(width, width, patch, stride=patch) for width, patch in scales)
        self.positions = nn.ParameterList(torch.zeros(self.side**2, width) for width in widths)
        self.dropout = nn.Dropout(_DROPOUT)
        self.layers = nn.Sequential(*(_Layer(widths) for _ in range(depth)))
        self.norms = nn.ModuleList(nn.LayerNorm(width) for width in widths)
        self.reconstructions = nn.ModuleList(
            nn.Sequential(nn.Upsample(scale_factor=patch), nn.Conv2d(width, width, 1), nn.BatchNorm2d(width), nn.ReLU())
            for width, patch in scales
        )

    def forward(self, maps: list[Tensor]) -> list[Tensor]:
        tokens = [
            self.dropout(embed(features).flatten(2).mT + position)
            for features, embed, position in zip(maps, self.embeddings, self.positions, strict=True)
        ]
        scales = zip(maps, self.layers(tokens), self.norms, self.reconstructions, strict=True)
        return [
            features + reconstruct(norm(fused).mT.unflatten(2, (self.side, self.side)))
            for features, fused, norm, reconstruct in scales
        ]


class _Layer(nn.Module):
    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        self.keys_and_values = _projection(sum(widths), 2 * _HEADS)
        self.scales = nn.ModuleList(_ScaleAttention(width) for width in widths)

    def forward(self, tokens: list[Tensor]) -> list[Tensor]:
        keys, values = self.keys_and_values(torch.cat(tokens, dim=2)).chunk(2, dim=2)
        return [attend(scale, keys, values) for attend, scale in zip(self.scales, tokens, strict=True)]


class _ScaleAttention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.queries = _projection(width, _HEADS)
        self.dropout = nn.Dropout(_DROPOUT)
        self.out = nn.Linear(width, width, bias=False)
        self.mlp = nn.Sequential(nn.LayerNorm(width), Mlp(width, 4 * width))

    def forward(self, tokens: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        # n: image, t: token, h: head, c: channel of this scale, k: channel of any scale.
        scores = torch.einsum("nthc,nthk->nhck", self.queries(tokens), keys) / math.sqrt(keys.shape[-1])
        # This is instance normalisation, without its wrong gradient for one channels-last image.
        attention = self.dropout(functional.layer_norm(scores, scores.shape[2:]).softmax(-1))
        tokens = tokens + self.dropout(self.out(torch.einsum("nhck,nthk->nthc", attention, values).mean(2)))
        return tokens + self.mlp(tokens)


def _projection(width: int, heads: int) -> nn.Sequential:
    """One full width×width map per head."""
    return nn.Sequential(
        nn.LayerNorm(width), nn.Linear(width, heads * width, bias=False), nn.Unflatten(2, (heads, width))
    )
