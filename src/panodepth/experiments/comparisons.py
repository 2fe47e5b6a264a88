"""Comparisons that train each candidate with several seeds, and evaluate it on unseen scenes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from ..datasets.rendered import RenderedSet
from ..evaluation.metrics import Metrics
from ..evaluation.predictors import make_network_predictor
from ..evaluation.protocols import PROTOCOLS
from ..evaluation.scoring import score_dataset
from ..models.checkpoint import read_model
from ..models.torch_backend import TorchBackend
from ..training.recipes import RECIPES, Recipe
from ..training.run import CHECKPOINT_FILE, train
from ..training.tasks import resize_network
from ..worlds.assets.sources import AssetSources
from ..worlds.config import RenderConfig
from ..worlds.generate import DatasetGenerator

RENDER_SEED = 7
TRAINING_FRAMES_PER_SCENE = 6
MAX_TEST_SAMPLE_COUNT = 200
RATE_HALVING_COUNT = 3  # a short run needs a higher learning rate than the paper's, and a decay


@dataclass(frozen=True)
class Candidate:
    """One row of a comparison's table."""

    recipe_name: str
    variant: Literal["static", "traffic", "dynamic"] = "dynamic"
    """Of the scenes that it trains on. The test scenes are always dynamic."""


@dataclass(frozen=True, kw_only=True)
class Comparison:
    candidates: dict[str, Candidate]  # by their labels in the table
    protocol_name: str
    metric_keys: tuple[str, ...]  # the table's columns
    scene_type: str  # as `RenderConfig.scene_type`
    height: int  # of the renders and the network's input
    width: int  # channels of the network's first layer
    sample_count: int  # in the training set
    step_count: int
    batch_size: int
    learning_rate: float

    def evaluate_candidates(
        self, directory: Path, sources: AssetSources, *, seed_count: int, worker_count: int
    ) -> Iterator[tuple[str, Metrics]]:
        """Render, train and evaluate. Yield each candidate's label and metrics, for each seed.

        Samples and training steps that `directory` already holds are not repeated.
        """

        def render_split(config: RenderConfig, sample_count: int) -> Path:
            dataset_name = f"{config.scene_type}-{config.variant}-{config.height}"
            dataset_directory = directory / "data" / dataset_name / config.split
            DatasetGenerator(dataset_directory, config, sources, sample_count).run(worker_count)
            return dataset_directory

        base_config = RenderConfig(seed=RENDER_SEED, height=self.height, scene_type=self.scene_type)
        test_config = replace(base_config, frame_count=1, split="test")
        test_directory = render_split(test_config, min(self.sample_count, MAX_TEST_SAMPLE_COUNT))
        for seed in range(seed_count):
            for label, candidate in self.candidates.items():
                variant = candidate.variant
                config = replace(
                    base_config, variant=variant, frame_count=TRAINING_FRAMES_PER_SCENE
                )
                training_directory = render_split(config, self.sample_count)
                run_name = f"{candidate.recipe_name}-{variant}-{self.step_count}-{seed}"
                train(training_directory, directory / run_name, self.create_recipe(candidate, seed))
                yield label, self._evaluate_run(directory / run_name, test_directory)

    def create_recipe(self, candidate: Candidate, seed: int) -> Recipe:
        """Return the paper's recipe at this comparison's scale."""
        size = {"height": self.height, "width": self.width}
        return replace(
            resize_network(RECIPES[candidate.recipe_name], size),
            decoder_rate=self.learning_rate,
            encoder_rate=self.learning_rate,
            epochs=None,
            steps=self.step_count,
            batch_size=self.batch_size,
            samples=self.sample_count,
            halvings=RATE_HALVING_COUNT,
            seed=seed,
        )

    def _evaluate_run(self, run_directory: Path, test_directory: Path) -> Metrics:
        backend = TorchBackend(read_model(run_directory / CHECKPOINT_FILE))
        predictor = make_network_predictor(backend.run, backend.height, use_sky=False)
        protocol = PROTOCOLS[self.protocol_name]
        return score_dataset(RenderedSet(test_directory), predictor, protocol).compute_means()


def _create_outdoor_comparison(candidates: dict[str, Candidate]) -> Comparison:
    return Comparison(
        candidates=candidates,
        protocol_name="ubotnet",
        metric_keys=("absrel", "rmse", "rmse_log", "delta1", "normal_mean", "colour_mean"),
        scene_type="outdoor",
        height=128,
        width=16,
        sample_count=2400,
        step_count=2400,
        batch_size=4,
        learning_rate=2e-3,
    )


COMPARISONS = {
    "fusion": Comparison(
        candidates={
            "Image encoder only": Candidate("spherefusion-360d-image"),
            "Mesh encoder only": Candidate("spherefusion-360d-mesh"),
            "Both, BiFuse": Candidate("spherefusion-360d-bifuse"),
            "Both, UniFuse": Candidate("spherefusion-360d-unifuse"),
            "Both, GateFuse": Candidate("spherefusion-360d"),
        },
        protocol_name="spherefusion-360d",
        metric_keys=("absrel", "mae", "rmse", "rmse_log", "delta1"),
        scene_type="indoor",
        height=64,
        width=64,
        sample_count=4800,
        step_count=1000,
        batch_size=8,
        learning_rate=5e-4,
    ),
    "networks": _create_outdoor_comparison(
        {
            "UNet128": Candidate("unet128"),
            "UBotNet Lite": Candidate("ubotnet-lite"),
            "UBotNet": Candidate("ubotnet"),
        }
    ),
    "worlds": _create_outdoor_comparison(
        {
            "Static": Candidate("ubotnet", variant="static"),
            "With traffic": Candidate("ubotnet", variant="traffic"),
            "With traffic and changing light": Candidate("ubotnet"),
        }
    ),
}
