"""The network that a new run starts from."""

from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

from ..models.checkpoint import average_checkpoints
from ..models.registry import AnyNetwork, create_model
from ..runtime.pretrained import resolve_model_path
from .recipes import Recipe
from .tasks import get_task_type

type WeightPaths = Path | Sequence[Path] | None
"""Checkpoints or model files with initial weights. Several are averaged."""


def create_initial_model(recipe: Recipe, start: WeightPaths) -> AnyNetwork:
    """Return the network in `start`, or else in `recipe.initial_weights`, or else a new one."""
    if not start and recipe.initial_weights:
        start = resolve_model_path(recipe.initial_weights)
    task_type = get_task_type(recipe.model)
    if not start:
        model = create_model(recipe.model)
        if recipe.pretrained and task_type.has_pretrained_encoder:
            weights = load_file(hf_hub_download(recipe.pretrained, "model.safetensors"))
            model.load_pretrained(weights)  # type: ignore[operator]
        return model
    model = average_checkpoints([start] if isinstance(start, Path) else start)
    if get_task_type(model.config) is not task_type:
        return model  # the recipe's configuration is of another architecture
    return task_type.adapt_trained_model(model, recipe.model, recipe.upgrade_architecture)
