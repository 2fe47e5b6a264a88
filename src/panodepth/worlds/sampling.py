"""The source of all random choices in one scene.

Every draw advances one generator, so a change to the order or the number of draws changes the
scene that a seed gives, and requires a new `GENERATOR_VERSION`.
"""

from dataclasses import dataclass

from .assets.library import AssetLibrary
from .materials import MaterialSampler
from .random_sampler import RandomSampler


@dataclass
class SceneSampler(RandomSampler):
    """Scalar draws, the assets in `library`, and `materials`, which shares the generator."""

    library: AssetLibrary

    def __post_init__(self) -> None:
        self.materials = MaterialSampler(self.rng, self.library)
