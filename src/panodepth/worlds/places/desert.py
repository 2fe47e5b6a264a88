"""Bare ground, rocks and scrub."""

from ..sampling import SceneSampler
from ..scene.outdoor.landscape import populate_terrain
from ..scene.outdoor.terrain import add_terrain
from ..stage import DynamicScene


def build_scene(sampler: SceneSampler) -> DynamicScene:
    scene = DynamicScene()
    terrain = add_terrain(
        sampler,
        scene,
        relief=sampler.sample_log_uniform(0.05, 1.5),
        lake_probability=0.1,
        grass_probability=0,
    )
    plant_counts = {
        "bush": sampler.sample_integer(0, 60),
        "grass": sampler.sample_integer(0, 30),
        "rock": sampler.sample_integer(10, 300),
    }
    object_count = sampler.choose_item([0, 0, 2])
    populate_terrain(sampler, scene, terrain, plant_counts=plant_counts, object_count=object_count)
    return scene
