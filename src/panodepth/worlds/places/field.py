"""Open grass or earth, with trees far off."""

from ..sampling import SceneSampler
from ..scene.outdoor.nature import populate, tree_line
from ..scene.outdoor.terrain import build_terrain
from ..stage import DynamicScene


def build(sampler: SceneSampler) -> DynamicScene:
    stage = DynamicScene()
    land = build_terrain(sampler, stage, relief=sampler.sample_log_uniform(0.02, 0.5), wet=0.25)
    tree_line(sampler, stage, land)
    counts = {
        "tree": sampler.sample_integer(0, 12),
        "bush": sampler.sample_integer(0, 20),
        "grass": sampler.sample_integer(0, 250),
    }
    return populate(sampler, stage, land, counts, things=sampler.choose_item([0, 0, 2, 8]))
