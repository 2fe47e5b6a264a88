"""A whole training run, from its directory to its last checkpoint."""

import math
import warnings
from collections.abc import Generator, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import lightning
import torch
from torch import Tensor
from torch.utils.data import DataLoader

from ..datasets.augment import AUGMENTATIONS
from ..datasets.sample import PanoramaDataset
from ..datasets.source import DatasetSource
from ..errors import Hint, InputError, ParameterError
from ..io.locking import lock_directory
from ..loading import load
from ..models.checkpoint import load_model_from_checkpoint
from ..models.registry import AnyConfig, create_model
from ..models.torch_backend import TorchBackend
from ..runtime.backend import InferenceBackend
from .batch import TrainingBatch
from .batch_stream import BatchStream
from .checkpoints import AtomicCheckpointIO, write_backbone
from .data_loading import Draw, TrainingDataset, choose_source_height
from .feature_cache import FeatureCache
from .initial_model import WeightPaths, create_initial_model
from .lightning_module import TrainingModule
from .recipe_format import check_same_recipe
from .recipes import Recipe
from .self_training.labeling import label_photos
from .tasks import get_task_type
from .trainer import create_trainer, has_bf16, is_secondary_process, retain_freed_memory

CHECKPOINT_FILE = "last.ckpt"
LABEL_DIRECTORY = "labels"
DEFAULT_SAVE_SECONDS = 60

DatasetLocation = Path | DatasetSource


def train(
    data: DatasetLocation | Sequence[DatasetLocation],
    run: Path,
    recipe: Recipe,
    start: WeightPaths = None,
    validation: DatasetLocation | None = None,
    save_seconds: float = DEFAULT_SAVE_SECONDS,
    devices: int = 1,
    unlabelled: Path | None = None,
) -> dict[str, float]:
    """Train a network, or resume an earlier run.

    Args:
        data: One or more datasets with ground truth.
        run: The directory for the checkpoint and the logs. It is locked during the call.
        recipe: The network and the training settings.
        start: Files with the initial weights. It overrides `recipe.initial_weights`.
        validation: A dataset to evaluate at the end.
        save_seconds: The interval between checkpoints.
        devices: How many GPUs or CPU processes divide each batch. For each but the first, the
            calling program is started again.
        unlabelled: A directory of panoramas, for a recipe that trains on pseudo-labels.

    Returns:
        The metrics on `validation`, or an empty dictionary.

    Raises:
        DirectoryLockedError: If another job is writing to `run`.
        InputError: If the arguments conflict, `run` holds another recipe, or training diverges.
    """
    training_run = TrainingRun(
        directory=run,
        recipe=recipe,
        training_data=[data] if isinstance(data, DatasetLocation) else data,
        start=start,
        validation_data=validation,
        photo_directory=unlabelled,
        save_seconds=save_seconds,
        device_count=devices,
    )
    # The first device's process holds the lock for all of them.
    with nullcontext() if devices > 1 and is_secondary_process() else lock_directory(run):
        return training_run.execute()


@dataclass(frozen=True, kw_only=True)
class TrainingRun:
    """The arguments of `train`. The constructor raises `InputError` if they conflict."""

    directory: Path
    recipe: Recipe
    training_data: Sequence[DatasetLocation]
    start: WeightPaths = None
    validation_data: DatasetLocation | None = None
    photo_directory: Path | None = None
    save_seconds: float = DEFAULT_SAVE_SECONDS
    device_count: int = 1

    def __post_init__(self) -> None:
        _check_arguments(self.recipe, self.device_count, self.photo_directory)

    @property
    def checkpoint_path(self) -> Path:
        return self.directory / CHECKPOINT_FILE

    def execute(self) -> dict[str, float]:
        """Train, and return the validation metrics. The caller must lock `directory`."""
        retain_freed_memory()
        torch.manual_seed(self.recipe.seed)
        checkpoint_io = AtomicCheckpointIO()
        module, datasets = self._prepare_training(checkpoint_io)
        validation_set = None
        if self.validation_data:
            validation_set = _open_dataset(self.validation_data, "validation", module.model.config)
        trainer = create_trainer(
            self.checkpoint_path,
            checkpoint_io,
            save_seconds=self.save_seconds,
            device_count=self.device_count,
        )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="lightning")  # advice on workers and logs
            if module.progress < 1:
                photos = self._label_photos(module.recipe, checkpoint_io, trainer)
                self._fit_model(
                    module, trainer, _generate_batches(module, trainer, datasets, photos)
                )
            return _validate_model(module, trainer, validation_set) if validation_set else {}

    def _prepare_training(
        self, checkpoint_io: AtomicCheckpointIO
    ) -> tuple[TrainingModule, list[PanoramaDataset]]:
        """Return a new or resumed module, and the training datasets."""
        checkpoint = None
        if self.checkpoint_path.exists():
            checkpoint = checkpoint_io.preload_checkpoint(self.checkpoint_path)
            model = load_model_from_checkpoint(checkpoint, self.checkpoint_path)
        else:
            model = create_initial_model(self.recipe, self.start)
        datasets = [_open_dataset(source, "train", model.config) for source in self.training_data]
        module = TrainingModule(model, _resolve_recipe(self.recipe, model.config, datasets))
        if checkpoint:
            check_same_recipe(checkpoint["panodepth"]["recipe"], module.recipe, self.directory)
            module.on_load_checkpoint(checkpoint)
        return module, datasets

    def _label_photos(
        self, recipe: Recipe, checkpoint_io: AtomicCheckpointIO, trainer: lightning.Trainer
    ) -> PanoramaDataset | None:
        if not self.photo_directory:
            return None
        checkpoint: dict[str, Any] = checkpoint_io.preloaded_checkpoint or {}
        load_teacher = partial(
            _load_teacher,
            recipe,
            start=self.start,
            teacher_state=checkpoint.get("teacher_state"),
            device=trainer.strategy.root_device.type,
        )
        label_directory = self.directory / LABEL_DIRECTORY
        return label_photos(self.photo_directory, label_directory, recipe, load_teacher)

    def _fit_model(
        self, module: TrainingModule, trainer: lightning.Trainer, batches: Generator[TrainingBatch]
    ) -> None:
        is_resumed = module.step_count > 0
        if not is_resumed and trainer.is_global_zero:
            write_backbone(module.model, self.directory)
        with closing(batches):
            trainer.fit(module, batches, ckpt_path=self.checkpoint_path if is_resumed else None)
        trainer.save_checkpoint(self.checkpoint_path, weights_only=False)


def _check_arguments(recipe: Recipe, device_count: int, photo_directory: Path | None) -> None:
    if recipe.batch_size % device_count:
        expected = f"a multiple of {device_count} devices"
        raise ParameterError("batch_size", recipe.batch_size, expected)
    if recipe.requires_teacher and not recipe.teacher:
        raise InputError(
            "this recipe needs a teacher to label the photos",
            [
                Hint("train one with {}", "recipe", "large"),
                Hint("pass its checkpoint as {}", "teacher"),
            ],
        )
    if recipe.unlabelled and not photo_directory:
        raise InputError(
            "this recipe needs a directory of unlabeled photos",
            [Hint("pass it as {}", "unlabelled")],
        )
    if not recipe.unlabelled and (photo_directory or recipe.teacher):
        raise InputError(
            "this recipe trains on no unlabeled photos, unlike adapt and distill",
            [Hint("omit {}", "unlabelled" if photo_directory else "teacher")],
        )
    if not recipe.tuned_blocks and (recipe.echoes or recipe.unlabelled):
        raise ParameterError("tuned_blocks", 0, "at least 1, for echoes and unlabeled photos")


def _open_dataset(
    location: DatasetLocation, default_split: str, config: AnyConfig
) -> PanoramaDataset:
    source = location if isinstance(location, DatasetSource) else DatasetSource(location)
    return source.open(default_split, max_depth=get_task_type(config).max_depth)


def _resolve_recipe(recipe: Recipe, config: AnyConfig, datasets: list[PanoramaDataset]) -> Recipe:
    """Set the network that is actually trained, and convert `epochs` to steps."""
    if recipe.unlabelled and not get_task_type(config).supports_pseudo_labels:
        raise InputError("unlabeled photos cannot train a paper's network")
    recipe = replace(recipe, model=config)
    if not recipe.epochs:
        return recipe
    sample_count = sum(len(dataset.list_indices()[: recipe.samples]) for dataset in datasets)
    return replace(recipe, steps=math.ceil(recipe.epochs * sample_count / recipe.batch_size))


def _load_teacher(
    recipe: Recipe, *, start: WeightPaths, teacher_state: dict[str, Tensor] | None, device: str
) -> InferenceBackend:
    """`teacher_state` holds the weights that a checkpoint of format version 1 stored."""
    if recipe.teacher:
        return load(recipe.teacher, device).network
    if teacher_state:
        model = create_model(recipe.model)
        model.load_state_dict(teacher_state)
        return TorchBackend(model, device)
    torch.manual_seed(recipe.seed)  # random initial weights are then those of the run
    model = create_initial_model(replace(recipe, upgrade_architecture=False), start)
    return TorchBackend(model, device)


def _generate_batches(
    module: TrainingModule,
    trainer: lightning.Trainer,
    datasets: list[PanoramaDataset],
    photos: PanoramaDataset | None,
) -> Generator[TrainingBatch]:
    recipe = module.recipe
    height = recipe.model.height
    stream = BatchStream(
        recipe=recipe,
        tilt_probabilities=module.task.get_tilt_probabilities(),
        device=trainer.strategy.root_device,
        rank=trainer.global_rank,
        device_count=trainer.num_devices,
    )
    labeled = TrainingDataset(
        datasets,
        height=choose_source_height(datasets, height) if recipe.augments_on_device else height,
        max_depth=recipe.max_depth,
        max_sample_count=recipe.samples,
        augmentation=AUGMENTATIONS[recipe.augmentation],
        seed=recipe.seed,
    )
    frozen_encoder = module.task.get_frozen_encoder()
    if frozen_encoder is not None:
        cache = FeatureCache(labeled, frozen_encoder.to(stream.device), stream, use_bf16=has_bf16())
        return cache.generate_batches(module.step_count)
    photo_dataset = None
    if photos:
        photo_dataset = TrainingDataset([photos], choose_source_height([photos], height))
    return stream.generate_batches(labeled, photo_dataset, module.step_count)


def _validate_model(
    module: TrainingModule, trainer: lightning.Trainer, validation_set: PanoramaDataset
) -> dict[str, float]:
    recipe = module.recipe
    dataset = TrainingDataset([validation_set], recipe.model.height, max_depth=recipe.max_depth)
    draws = [Draw(index, repeat_count=0) for index in dataset.list_indices()]
    loader = DataLoader(dataset, recipe.batch_size, sampler=draws)
    with torch.compiler.set_stance("force_eager"):  # compiling would take longer than the one pass
        (metrics,) = trainer.validate(module, loader, verbose=False)
    return dict(metrics) if trainer.is_global_zero else {}
