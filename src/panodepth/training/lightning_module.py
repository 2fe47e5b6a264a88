"""One training step and one validation step, for any of the networks."""

import time
from collections.abc import Iterable
from typing import Any

import lightning
import torch
from torch import Tensor

from ..errors import Hint, InputError
from ..models.checkpoint import FORMAT_VERSION, WEIGHT_PREFIX
from ..models.registry import AnyNetwork
from .batch import Batch, LoadedBatch, TrainingBatch
from .checkpoints import get_backbone_weights
from .losses import compute_weighted_mean
from .optimizers import OptimizerState, get_optimizer_state, set_optimizer_state
from .recipe_format import serialize_recipe
from .recipes import Recipe
from .tasks import create_task

MAX_VALIDATION_DEPTH = 80  # meters; the limit of the outdoor evaluation protocol


class TrainingModule(lightning.LightningModule):
    def __init__(self, model: AnyNetwork, recipe: Recipe) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.strict_loading = False  # a checkpoint omits the backbone, which `model` already has
        self.model = model
        self.recipe = recipe
        self.task = create_task(model, recipe)
        self.step_count = 0
        self.elapsed_seconds = 0.0
        self._last_step_time: float | None = None
        self._restored_optimizer_state: OptimizerState = {}

    @property
    def progress(self) -> float:
        """The finished fraction of the run."""
        if self.recipe.minutes:
            return self.elapsed_seconds / 60 / self.recipe.minutes
        return self.step_count / self.recipe.steps

    def configure_optimizers(self) -> list[torch.optim.Optimizer]:
        optimizers = self.task.optimizer_setup.create_optimizers()
        for optimizer in optimizers:
            set_optimizer_state(optimizer, self._restored_optimizer_state)
        self._restored_optimizer_state = {}
        return optimizers

    def on_train_start(self) -> None:
        if self.device.type == "cuda":
            self.task.compile_kernels()

    def training_step(self, batch: TrainingBatch) -> None:
        terms = self.task.compute_losses(batch)
        loss = self.task.sum_losses(terms)
        self.model.zero_grad()
        self.manual_backward(loss)
        gradient_norm = self.task.optimizer_setup.prepare_gradients()
        self._check_finite("the loss or its gradient", [loss, gradient_norm])
        self._step_optimizers()
        self._advance_progress()
        self.log_dict(terms)
        self.log_dict({"loss": loss, "done": self.progress}, prog_bar=True)
        self.trainer.should_stop |= self.progress >= 1

    def validation_step(self, loaded: LoadedBatch) -> None:
        batch = Batch.from_loaded(loaded)
        terms = self.task.compute_losses(TrainingBatch(batch))
        predicted_depth = self.model(batch.image).log_depth.exp()
        relative_error = ((predicted_depth - batch.depth).abs() / batch.depth).nan_to_num()
        valid_mask = batch.depth <= MAX_VALIDATION_DEPTH
        terms["absrel"] = compute_weighted_mean(relative_error, valid_mask).mean()
        self._check_finite("the validation loss", terms.values())
        metrics = {f"val_{name}": term for name, term in terms.items()}
        self.log_dict(metrics, batch_size=len(batch.depth))

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        backbone = get_backbone_weights(self.model)
        for name in backbone:
            del checkpoint["state_dict"][WEIGHT_PREFIX + name]
        self._check_finite("a weight", checkpoint["state_dict"].values())
        checkpoint["optimizer_states"] = []  # Lightning's, which pairs state by position
        checkpoint["optimizer_state"] = {}
        for optimizer in self.trainer.optimizers:
            checkpoint["optimizer_state"] |= get_optimizer_state(optimizer)
        checkpoint["panodepth"] = {
            "format_version": FORMAT_VERSION,
            "recipe": serialize_recipe(self.recipe),
            "steps": self.step_count,
            "seconds": self.elapsed_seconds,
            "has_backbone_file": bool(backbone),
        }

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.step_count = checkpoint["panodepth"]["steps"]
        self.elapsed_seconds = checkpoint["panodepth"]["seconds"]
        self._restored_optimizer_state = checkpoint["optimizer_state"]

    def _step_optimizers(self) -> None:
        rate_factor = self.task.optimizer_setup.compute_rate_factor(self.progress)
        optimizers = self.optimizers()
        for optimizer in optimizers if isinstance(optimizers, list) else [optimizers]:
            for group in optimizer.param_groups:
                group["lr"] = group["peak_lr"] * rate_factor
            optimizer.step()

    def _advance_progress(self) -> None:
        """The clock starts after the first step, which includes minutes of compilation on a GPU."""
        self.step_count += 1
        now = time.monotonic()
        if self._last_step_time is not None:
            self.elapsed_seconds += self.trainer.strategy.broadcast(now - self._last_step_time)
        self._last_step_time = now

    def _check_finite(self, subject: str, tensors: Iterable[Tensor]) -> None:
        if all(tensor.isfinite().all() for tensor in tensors):
            return
        recipe = self.recipe
        raise InputError(
            f"training diverged after {self.step_count} steps: {subject} is not finite",
            [
                Hint(
                    f"start a new run with a lower {{}} (now {recipe.decoder_rate:g})",
                    "decoder_rate",
                ),
                Hint(f"or a lower {{}} (now {recipe.encoder_rate:g})", "encoder_rate"),
            ],
        )
