"""A recipe as a checkpoint stores it. The keys are part of the format; the field names are not."""

from pathlib import Path
from typing import Any

from ..errors import InputError
from ..models.config_format import serialize_config
from .recipes import Recipe

EXTENSIBLE_KEYS = ("steps", "minutes", "epochs", "max_photos")  # a resumed run may change these


def serialize_recipe(recipe: Recipe) -> dict[str, Any]:
    return {
        "model": serialize_config(recipe.model),
        "pretrained": recipe.pretrained,
        "steps": recipe.steps,
        "minutes": recipe.minutes,
        "batch_size": recipe.batch_size,
        "tuned_blocks": recipe.tuned_blocks,
        "decoder_rate": recipe.decoder_rate,
        "encoder_rate": recipe.encoder_rate,
        "samples": recipe.samples,
        "seed": recipe.seed,
        "epochs": recipe.epochs,
        "augmentation": recipe.augmentation,
        "max_depth": recipe.max_depth,
        "halvings": recipe.halvings,
        "weight_decay": recipe.weight_decay,
        "unlabelled": recipe.unlabelled,
        "steadiness": recipe.steadiness,
        "echoes": recipe.echoes,
        "initial_weights": recipe.initial_weights,
        "upgrade_architecture": recipe.upgrade_architecture,
        "tilt_probabilities": tuple(recipe.tilt_probabilities),
        "teacher": recipe.teacher,
        "max_photos": recipe.max_photos,
        "requires_teacher": recipe.requires_teacher,
    }


def check_same_recipe(stored: dict[str, Any], recipe: Recipe, run_directory: Path) -> None:
    """Raise `InputError` unless `recipe` can resume the run that stored `stored`.

    A key that an older release did not store is not compared.
    """
    requested = serialize_recipe(recipe)
    for key, stored_value in stored.items():
        if key not in EXTENSIBLE_KEYS and stored_value != requested[key]:
            raise InputError(
                f"{run_directory}: holds a run with another {key} ({stored_value!r}, "
                f"not {requested[key]!r}); use a new directory"
            )
