"""Everything that training needs to know about an architecture.

To make a new architecture trainable, subclass `TrainingTask` and add it to `TASK_TYPES`.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, override

import torch
from torch import Tensor, nn

from ..errors import Hint, InputError
from ..models import ubotnet
from ..models.published import PublishedSphereFusion, PublishedSphereFusionConfig
from ..models.registry import AnyConfig, AnyNetwork
from ..models.spherefusion import SphereFusion, SphereFusionConfig
from .batch import TrainingBatch
from .losses import LOSS_WEIGHTS, compute_consistency_loss, compute_losses
from .model_upgrade import upgrade_model
from .optimizers import AdamStepDecaySetup, MuonAdamWSetup, OptimizerSetup
from .paper_losses import compute_spherefusion_losses, compute_ubotnet_losses
from .pixel_grid import get_pixel_grid
from .recipes import Recipe

NO_TILT = (1.0, 0.0, 0.0, 0.0)  # see `Recipe.tilt_probabilities`


class TrainingTask[Network: AnyNetwork, Config: AnyConfig](ABC):
    """One architecture's losses, optimizers and limits. The defaults suit the papers' networks."""

    max_depth: ClassVar[float | None] = None
    """The depth in meters at which the losses clamp, or None."""
    resizable_fields: ClassVar[tuple[str, ...]] = ("height", "width")
    """The configuration fields that may change when a run starts without trained weights."""
    resizable_fields_when_trained: ClassVar[tuple[str, ...]] = ()
    has_pretrained_encoder: ClassVar[bool] = True
    """Whether the network has `load_pretrained`, for `Recipe.pretrained`."""
    supports_pseudo_labels: ClassVar[bool] = False

    def __init__(self, model: Network, recipe: Recipe) -> None:
        self.model = model
        self.recipe = recipe
        self.optimizer_setup = self.create_optimizer_setup()

    @abstractmethod
    def compute_losses(self, batch: TrainingBatch) -> dict[str, Tensor]:
        """Run the network, and return each loss term's mean over `batch`."""

    def sum_losses(self, terms: dict[str, Tensor]) -> Tensor:
        """Return the loss to minimize."""
        return torch.stack(list(terms.values())).sum()

    def create_optimizer_setup(self) -> OptimizerSetup:
        return AdamStepDecaySetup(self.model, self.recipe)

    def compile_kernels(self) -> None:  # noqa: B027
        """Prepare for training on a CUDA device. By default, the network runs uncompiled."""

    def get_frozen_encoder(self) -> nn.Module | None:
        """Return the encoder, if its output can be cached as `TrainingBatch.tokens`."""
        return None

    def get_tilt_probabilities(self) -> Sequence[float]:
        return NO_TILT

    @staticmethod
    def adapt_trained_model(
        model: Network, target: Config, should_add_missing_modules: bool
    ) -> Network:
        """Return `model` with those fields of `target` that are compatible with its weights.

        With `should_add_missing_modules`, they include latitude bands and a gravity head.
        """
        return model

    @staticmethod
    def adapt_recipe_to_size(recipe: Recipe, config: Config, size: Mapping[str, Any]) -> Recipe:
        """Return `recipe` without the settings that do not fit `config` at the new `size`."""
        return recipe


class SphereFusionTask(TrainingTask[SphereFusion, SphereFusionConfig]):
    """The task for the default architecture."""

    resizable_fields = ("height",)
    supports_pseudo_labels = True

    def __init__(self, model: SphereFusion, recipe: Recipe) -> None:
        super().__init__(model, recipe)
        self._loss_weights = LOSS_WEIGHTS | {"twins": recipe.steadiness}
        self._compute_supervised_losses = compute_losses

    @override
    def compute_losses(self, batch: TrainingBatch) -> dict[str, Tensor]:
        samples = batch.samples
        image = samples.image
        tokens = self.model.encoder(image) if batch.tokens is None else batch.tokens
        half_resolution_rays = get_pixel_grid(image.shape[2] // 2, image.device).rays
        # In bf16, depth is quantized in steps of up to 1%. A GPU is fast enough to use float32.
        with torch.autocast("cuda", enabled=False):
            maps = self.model.decode(image, tokens.float())
            terms = self._compute_supervised_losses(maps, samples, half_resolution_rays)
            if batch.twins is not None:
                terms["twins"] = compute_consistency_loss(maps.log_depth, samples, batch.twins)
        return terms

    @override
    def sum_losses(self, terms: dict[str, Tensor]) -> Tensor:
        return torch.stack([self._loss_weights[name] * term for name, term in terms.items()]).sum()

    @override
    def create_optimizer_setup(self) -> OptimizerSetup:
        return MuonAdamWSetup(self.model, self.recipe)

    @override
    def compile_kernels(self) -> None:
        for block in self.model.encoder.blocks:  # they share one compiled graph
            block.compile(dynamic=False)
        self.model.decoder.compile(dynamic=False)
        self._compute_supervised_losses = torch.compile(compute_losses, dynamic=False)

    @override
    def get_frozen_encoder(self) -> nn.Module | None:
        return self.model.encoder if self.recipe.tuned_blocks == 0 else None

    @override
    def get_tilt_probabilities(self) -> Sequence[float]:
        """Only a network with a gravity head trains on tilted scenes."""
        return self.recipe.tilt_probabilities if self.model.config.gravity else NO_TILT

    @staticmethod
    @override
    def adapt_trained_model(
        model: SphereFusion, target: SphereFusionConfig, should_add_missing_modules: bool
    ) -> SphereFusion:
        return upgrade_model(model, target) if should_add_missing_modules else model

    @staticmethod
    @override
    def adapt_recipe_to_size(
        recipe: Recipe, config: SphereFusionConfig, size: Mapping[str, Any]
    ) -> Recipe:
        if size.get("height", config.height) == config.height:
            return recipe
        return replace(recipe, model=replace(config, bands=None))  # bands fit only one height


class PublishedSphereFusionTask(TrainingTask[PublishedSphereFusion, PublishedSphereFusionConfig]):
    resizable_fields_when_trained = ("height",)

    @override
    def compute_losses(self, batch: TrainingBatch) -> dict[str, Tensor]:
        mesh_depths = self.model.predict_multiscale_depth(batch.samples.image)
        return compute_spherefusion_losses(mesh_depths, batch.samples.depth)

    @staticmethod
    @override
    def adapt_trained_model(
        model: PublishedSphereFusion,
        target: PublishedSphereFusionConfig,
        should_add_missing_modules: bool,
    ) -> PublishedSphereFusion:
        resized = PublishedSphereFusion(replace(model.config, height=target.height))
        resized.load_state_dict(model.state_dict())  # these weights fit every height
        return resized

    @staticmethod
    @override
    def adapt_recipe_to_size(
        recipe: Recipe, config: PublishedSphereFusionConfig, size: Mapping[str, Any]
    ) -> Recipe:
        if size.get("width", config.width) == config.width:
            return recipe
        return replace(recipe, pretrained=None)  # ResNet-50's weights fit only the published width


class UBotNetTask(TrainingTask[ubotnet.UBotNet, ubotnet.UBotNetConfig]):
    max_depth = ubotnet.MAX_DEPTH
    has_pretrained_encoder = False

    @override
    def compute_losses(self, batch: TrainingBatch) -> dict[str, Tensor]:
        samples = batch.samples
        depth, normal_colors = self.model.predict_normalized(samples.image)
        return compute_ubotnet_losses(
            depth, normal_colors, target_depth=samples.depth, target_normals=samples.normals
        )


TASK_TYPES: dict[type[AnyConfig], type[TrainingTask[Any, Any]]] = {
    SphereFusionConfig: SphereFusionTask,
    PublishedSphereFusionConfig: PublishedSphereFusionTask,
    ubotnet.UBotNetConfig: UBotNetTask,
}


def get_task_type(config: AnyConfig) -> type[TrainingTask[Any, Any]]:
    return TASK_TYPES[type(config)]


def create_task(model: AnyNetwork, recipe: Recipe) -> TrainingTask[Any, Any]:
    return get_task_type(model.config)(model, recipe)


def resize_network(recipe: Recipe, size: Mapping[str, Any], *, is_trained: bool = False) -> Recipe:
    """Return `recipe` with a network of another size.

    Args:
        recipe: The recipe to change.
        size: New values for the configuration's `height`, `width` or both.
        is_trained: Whether the run starts from trained weights, which fix most sizes.

    Raises:
        InputError: If a field in `size` cannot change.
    """
    task_type = get_task_type(recipe.model)
    resizable = (
        task_type.resizable_fields_when_trained if is_trained else task_type.resizable_fields
    )
    for name in size:
        if name not in resizable:
            constraint_source = "initial weights" if is_trained else "architecture"
            raise InputError(
                f"the network's {name} is fixed by the recipe's {constraint_source}",
                [Hint("omit {}", name)],
            )
    recipe = task_type.adapt_recipe_to_size(recipe, recipe.model, size)
    return replace(recipe, model=replace(recipe.model, **size))
