"""Low-rank adaptation (LoRA) of frozen linear layers."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class LoraLinear(nn.Linear):
    """A linear layer whose frozen `weight` is offset by the trainable `lora_b @ lora_a`."""

    def __init__(self, input_width: int, output_width: int, rank: int) -> None:
        super().__init__(input_width, output_width)
        self.weight.requires_grad_(False)
        bound = input_width**-0.5
        self.lora_a = nn.Parameter(torch.empty(rank, input_width).uniform_(-bound, bound))
        self.lora_b = nn.Parameter(torch.zeros(output_width, rank))

    def compute_weight(self) -> Tensor:
        return self.weight + self.lora_b @ self.lora_a

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(x, self.compute_weight(), self.bias)


def make_linear(input_width: int, output_width: int, lora_rank: int) -> nn.Linear:
    """Return a `LoraLinear`, or a plain layer if `lora_rank` is 0."""
    if lora_rank:
        return LoraLinear(input_width, output_width, lora_rank)
    return nn.Linear(input_width, output_width)


@torch.no_grad()
def merge_lora_layers(model: nn.Module) -> None:
    """Replace each `LoraLinear` in `model` by a plain layer that computes the same function."""
    for name, layer in list(model.named_modules()):
        if isinstance(layer, LoraLinear):
            merged = nn.Linear(layer.in_features, layer.out_features, device="meta")
            merged.weight = nn.Parameter(layer.compute_weight())
            merged.bias = layer.bias
            model.set_submodule(name, merged)
