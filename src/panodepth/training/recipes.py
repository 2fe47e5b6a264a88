"""Typed settings for a training run, and the named presets."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ..errors import ParameterError, check_range
from ..models.registry import CONFIGS, LARGE_CONFIG, SMALL_CONFIG, AnyConfig
from ..models.spherefusion import SphereFusionConfig
from ..runtime.pretrained import PRETRAINED_MODELS

MAX_SEED = 2**64 - 1  # the limit of torch.manual_seed


@dataclass(frozen=True)
class Recipe:
    model: AnyConfig = field(default_factory=SphereFusionConfig)
    """The network. A run that starts from trained weights takes their configuration."""
    pretrained: str | None = "facebook/dinov2-small"
    """Hugging Face name of the encoder's initial weights."""
    steps: int = 2000
    minutes: float | None = None
    """Train for this long instead of `steps`, and fit the learning rate schedule to it."""
    batch_size: int = 4
    """Samples with ground truth in each step. Photos, twins and echoes are added to them."""
    tuned_blocks: int = 9
    """How many of DINOv2's last blocks train. With all of them, the embeddings train too.
    With 0, the encoder's output is computed once and cached."""
    decoder_rate: float = 1e-3
    encoder_rate: float = 6e-5
    """In DINOv2, the learning rate of the last block. Each earlier block has a lower one."""
    samples: int | None = None
    """Use only this many samples of each dataset."""
    seed: int = 0
    epochs: int | None = None
    """Passes over the data, instead of `steps`."""
    augmentation: Literal["camera", "spin", "shuffle"] = "camera"
    """`camera` runs on the training device. The others are the papers' methods."""
    max_depth: float | None = None
    """Meters. Ground truth beyond this is ignored."""
    halvings: int = 0
    """For the papers' networks: how often the learning rates halve, at equal intervals."""
    weight_decay: float = 0.0
    """For the papers' networks."""
    unlabelled: int = 0
    """Pseudo-labeled photos in each step. Half of them, and as many other samples, get a twin."""
    steadiness: float = 0.8
    """The weight of the consistency loss between twins."""
    echoes: int = 0
    """Recent batches that are appended to each new one and augmented again, to keep a GPU busy."""
    initial_weights: str | None = None
    """The key in `PRETRAINED_MODELS` to start from. It overrides `model` and `pretrained`."""
    upgrade_architecture: bool = False
    """Add the latitude bands and the gravity head of `model` to initial weights without them."""
    tilt_probabilities: tuple[float, float, float, float] = (0.68, 0.12, 0.12, 0.08)
    """Of no tilt, about 2 degrees, up to 34 degrees, and a uniformly random rotation.
    Only a network with a gravity head trains on tilts."""
    teacher: str | None = None
    """The model that labels the photos, as `panodepth.load` takes it. None: the initial weights."""
    max_photos: int | None = None
    """Label at most this many photos."""
    requires_teacher: bool = False
    """Refuse to train without `teacher`."""

    def __post_init__(self) -> None:
        check_range("seed", self.seed, 0, MAX_SEED)
        if self.initial_weights not in (None, *PRETRAINED_MODELS):
            expected = f"None or one of {list(PRETRAINED_MODELS)}"
            raise ParameterError("initial_weights", self.initial_weights, expected)
        probabilities = self.tilt_probabilities
        if len(probabilities) != 4 or min(probabilities) < 0 or abs(sum(probabilities) - 1) > 1e-8:
            expected = "four probabilities that sum to 1"
            raise ParameterError("tilt_probabilities", probabilities, expected)

    @property
    def augments_on_device(self) -> bool:
        return self.augmentation == "camera" or self.unlabelled > 0

    @property
    def max_label_count(self) -> int | None:
        """How many pseudo-labeled photos the run can use, or None if there is no limit."""
        if self.minutes:
            return self.max_photos
        draw_count = self.steps * self.unlabelled
        return min(draw_count, self.max_photos or draw_count)

    def scale_batch(self, batch_size: int) -> Recipe:
        """Return the recipe with `batch_size`, and with `unlabelled` in the same proportion."""
        photo_count = round(self.unlabelled * batch_size / self.batch_size)
        if self.unlabelled:
            photo_count = max(1, photo_count)
        return replace(self, batch_size=batch_size, unlabelled=photo_count)


def _create_paper_recipe(network: str, learning_rate: float, **settings: Any) -> Recipe:
    return Recipe(
        CONFIGS[network], decoder_rate=learning_rate, encoder_rate=learning_rate, **settings
    )


FROZEN_RECIPE = Recipe(SMALL_CONFIG, tuned_blocks=0, minutes=3.5, samples=4000, decoder_rate=2e-3)
SPHEREFUSION_SETTINGS = {
    "pretrained": "microsoft/resnet-50",
    "epochs": 30,
    "halvings": 2,
    "augmentation": "spin",
}
UBOTNET_SETTINGS = {
    "pretrained": None,
    "epochs": 40,
    "weight_decay": 1e-5,
    "augmentation": "shuffle",
}
ABLATIONS = ("image", "mesh", "bifuse", "unifuse", "uncached")


def _create_360d_recipe(network: str) -> Recipe:
    recipe = _create_paper_recipe(
        network, learning_rate=2e-4, max_depth=10.0, **SPHEREFUSION_SETTINGS
    )
    return replace(recipe, model=replace(recipe.model, height=256))


RECIPES = {
    "finetune": Recipe(steps=500, decoder_rate=2e-4, encoder_rate=2e-5, initial_weights="small"),
    "frozen-flat": FROZEN_RECIPE,
    "frozen-mesh": replace(FROZEN_RECIPE, model=replace(SMALL_CONFIG, surface="mesh")),
    "tuned": Recipe(SMALL_CONFIG, minutes=60),
    "continue": Recipe(minutes=25, decoder_rate=5e-4, seed=100, initial_weights="small"),
    "adapt": Recipe(
        steps=500,
        batch_size=3,
        unlabelled=1,
        decoder_rate=2e-4,
        encoder_rate=3e-5,
        initial_weights="small",
        max_photos=256,
    ),
    "large": Recipe(
        LARGE_CONFIG,
        pretrained="facebook/dinov2-large",
        steps=6000,
        batch_size=20,
        tuned_blocks=24,
        decoder_rate=1e-3,
        encoder_rate=3.5e-4,
        tilt_probabilities=(0.8, 0.12, 0.06, 0.02),
    ),
    "distill": Recipe(
        SMALL_CONFIG,
        steps=4000,
        batch_size=48,
        unlabelled=24,
        tuned_blocks=12,
        decoder_rate=8e-4,
        encoder_rate=8e-5,
        initial_weights="small",
        upgrade_architecture=True,
        requires_teacher=True,
    ),
    "tiny": Recipe(
        SphereFusionConfig(
            height=64, encoder_width=64, feature_layers=(1, 2), decoder_channels=(16, 16, 8, 8)
        ),
        pretrained=None,
        steps=100,
        encoder_rate=1e-3,
        decoder_rate=5e-3,
    ),
    "spherefusion": _create_paper_recipe(
        "spherefusion", learning_rate=1e-4, batch_size=2, max_depth=16.0, **SPHEREFUSION_SETTINGS
    ),
    "spherefusion-360d": _create_360d_recipe("spherefusion"),
    **{
        f"spherefusion-360d-{ablation}": _create_360d_recipe(f"spherefusion-{ablation}")
        for ablation in ABLATIONS
    },
    **{
        name: _create_paper_recipe(name, learning_rate=1e-4, **UBOTNET_SETTINGS)
        for name in ("ubotnet", "ubotnet-lite", "unet128")
    },
    "ubotnet-pretrain": _create_paper_recipe(
        "ubotnet", learning_rate=1e-4, samples=2000, **UBOTNET_SETTINGS
    ),
}
