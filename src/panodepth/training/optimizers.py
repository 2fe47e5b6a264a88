"""Parameter groups, optimizers and learning rate schedules.

Every parameter group has named parameters, and its highest learning rate under `peak_lr`.
"""

from collections import defaultdict
from typing import Any, Protocol

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from ..models.lora import LoraLinear
from ..models.spherefusion import SphereFusion
from .muon import Muon
from .recipes import Recipe

INITIAL_RATE_FACTOR = 0.01
WARMUP_FRACTION = 0.03  # of the run
DECAY_FRACTION = 0.75
ADAMW_BETAS = (0.9, 0.99)
ADAMW_WEIGHT_DECAY = 0.01
MUON_MOMENTUM = 0.9
MUON_WEIGHT_DECAY = 0.03
MAX_GRADIENT_NORM = 2.0
PAPER_MAX_GRADIENT_NORM = 10.0

GRAVITY_RATE_FACTOR = 0.4  # of the decoder's rate
# Of the encoder's rate:
LAYER_DECAY = 0.85  # for each block before the last
LORA_LAYER_DECAY = 0.96
POSITION_RATE_FACTOR = 0.6  # high, since latitude bands change what a position means
LORA_OTHER_RATE_FACTOR = 0.15  # norms, biases and embeddings of an encoder with LoRA

type NamedParameters = list[tuple[str, Tensor]]
type OptimizerState = dict[str, dict[str, Tensor]]  # by parameter name


class OptimizerSetup(Protocol):
    def create_optimizers(self) -> list[Optimizer]:
        """Call this after the network is on its device."""

    def prepare_gradients(self) -> Tensor:
        """Clip the gradients, and return their norm before clipping."""

    def compute_rate_factor(self, progress: float) -> float:
        """The multiplier of each `peak_lr`, at `progress` from 0 to 1."""


class MuonAdamWSetup:
    """Muon for the decoder's hidden matrices, where it needs fewer steps, and AdamW for the rest.

    The constructor freezes what `recipe` does not tune.
    """

    def __init__(self, model: SphereFusion, recipe: Recipe) -> None:
        self.model = model
        self.recipe = recipe
        self._flat_views: dict[Tensor, Tensor] = {}
        _freeze_encoder(model, recipe.tuned_blocks)

    def create_optimizers(self) -> list[Optimizer]:
        matrices: NamedParameters = []
        by_rate: dict[float, NamedParameters] = defaultdict(list)
        for name, parameter in self.model.named_parameters():
            if not parameter.requires_grad:
                continue
            if _is_hidden_decoder_weight(name):
                # Muon takes only matrices, so it updates a flat view of each kernel.
                self._flat_views[parameter] = parameter.detach().flatten(1)
                matrices.append((name, self._flat_views[parameter]))
            else:
                by_rate[self._compute_peak_rate(name)].append((name, parameter))
        adamw_groups = [{"params": named, "peak_lr": rate} for rate, named in by_rate.items()]
        muon_groups = [{"params": matrices, "peak_lr": self.recipe.decoder_rate}]
        return [
            torch.optim.AdamW(
                adamw_groups, betas=ADAMW_BETAS, weight_decay=ADAMW_WEIGHT_DECAY, fused=True
            ),
            Muon(muon_groups, weight_decay=MUON_WEIGHT_DECAY, momentum=MUON_MOMENTUM),
        ]

    def prepare_gradients(self) -> Tensor:
        norm = nn.utils.clip_grad_norm_(self.model.parameters(), MAX_GRADIENT_NORM)
        for parameter, view in self._flat_views.items():
            view.grad = None if parameter.grad is None else parameter.grad.flatten(1)
        return norm

    def compute_rate_factor(self, progress: float) -> float:
        warmup = INITIAL_RATE_FACTOR + progress / WARMUP_FRACTION
        decay = max(0, 1 - progress) / DECAY_FRACTION
        return min(1, warmup, decay)

    def _compute_peak_rate(self, name: str) -> float:
        if name.startswith("gravity."):
            return self.recipe.decoder_rate * GRAVITY_RATE_FACTOR
        if name.startswith("encoder."):
            return self.recipe.encoder_rate * self._compute_encoder_factor(name)
        return self.recipe.decoder_rate

    def _compute_encoder_factor(self, name: str) -> float:
        block_index = int(name.split(".")[2]) if name.startswith("encoder.blocks.") else 0
        later_block_count = len(self.model.encoder.blocks) - 1 - block_index
        if ".lora_" in name:
            return LORA_LAYER_DECAY**later_block_count
        if self.model.config.lora_rank:
            return LORA_OTHER_RATE_FACTOR
        if name == "encoder.pos_embed":
            return POSITION_RATE_FACTOR
        return LAYER_DECAY**later_block_count


class AdamStepDecaySetup:
    """For the papers' networks: Adam on every weight, at a rate that halves at equal intervals."""

    def __init__(self, model: nn.Module, recipe: Recipe) -> None:
        self.model = model.to(memory_format=torch.channels_last)
        self.recipe = recipe

    def create_optimizers(self) -> list[Optimizer]:
        by_rate: dict[float, NamedParameters] = defaultdict(list)
        for name, parameter in self.model.named_parameters():
            is_encoder = name.startswith("encoder.")
            rate = self.recipe.encoder_rate if is_encoder else self.recipe.decoder_rate
            by_rate[rate].append((name, parameter))
        groups = [{"params": named, "peak_lr": rate} for rate, named in by_rate.items()]
        return [torch.optim.Adam(groups, weight_decay=self.recipe.weight_decay, fused=True)]

    def prepare_gradients(self) -> Tensor:
        return nn.utils.clip_grad_norm_(self.model.parameters(), PAPER_MAX_GRADIENT_NORM)

    def compute_rate_factor(self, progress: float) -> float:
        return 0.5 ** int(progress * (self.recipe.halvings + 1))


def get_optimizer_state(optimizer: Optimizer) -> OptimizerState:
    """Return the state by parameter name, so that it does not depend on the groups' order."""
    names = _list_parameter_names(optimizer)
    return {names[index]: state for index, state in optimizer.state_dict()["state"].items()}


def set_optimizer_state(optimizer: Optimizer, state: OptimizerState) -> None:
    """Load the entries of `state` that are `optimizer`'s. Other parameters start without state."""
    names = _list_parameter_names(optimizer)
    indexed: dict[int, Any] = {
        index: state[name] for index, name in enumerate(names) if name in state
    }
    optimizer.load_state_dict(optimizer.state_dict() | {"state": indexed})


def _list_parameter_names(optimizer: Optimizer) -> list[str]:
    return [name for group in optimizer.param_groups for name in group["param_names"]]


def _is_hidden_decoder_weight(name: str) -> bool:
    is_weight = name.startswith("decoder.") and name.endswith(".weight")
    return is_weight and not name.startswith("decoder.head.")


def _freeze_encoder(model: SphereFusion, tuned_block_count: int) -> None:
    """Leave the last blocks trainable, and the embeddings too if every block is."""
    encoder = model.encoder
    frozen_block_count = max(0, len(encoder.blocks) - tuned_block_count)
    encoder.requires_grad_(frozen_block_count == 0)
    encoder.blocks[frozen_block_count:].requires_grad_(True)
    if model.config.lora_rank:
        encoder.patch_embed.requires_grad_(False)
    for layer in encoder.modules():
        if isinstance(layer, LoraLinear):
            layer.weight.requires_grad_(False)
