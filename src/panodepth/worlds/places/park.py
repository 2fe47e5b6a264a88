"""Lawns, paths, trees, benches and ponds."""

from ..sampling import SceneSampler
from ..scene.outdoor.landscape import add_tree_line, populate_terrain
from ..scene.outdoor.terrain import add_terrain
from ..stage import DynamicScene


def build_scene(sampler: SceneSampler) -> DynamicScene:
    scene = DynamicScene()
    terrain = add_terrain(
        sampler, scene, relief=sampler.sample_log_uniform(0.01, 0.25), lake_probability=0.25
    )
    add_tree_line(sampler, scene, terrain)
    plant_counts = {
        "tree": sampler.sample_integer(15, 90),
        "bush": sampler.sample_integer(5, 60),
        "rock": sampler.sample_integer(0, 5),
    }
    object_count = sampler.sample_integer(6, 18)
    populate_terrain(sampler, scene, terrain, plant_counts=plant_counts, object_count=object_count)
    return scene
