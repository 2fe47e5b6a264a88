import numpy as np
import pytest

from panodepth.worlds.assets.library import AssetLibrary
from panodepth.worlds.sampling import SceneSampler


@pytest.fixture(scope="session")
def library():
    """The procedural assets alone."""
    return AssetLibrary()


@pytest.fixture
def sampler(library):
    return SceneSampler(np.random.default_rng(0), library)
