"""Slopes, gorges and cliffs."""

from ..sampling import SceneSampler
from ..scene.outdoor.landscape import populate_terrain
from ..scene.outdoor.terrain import add_terrain
from ..stage import DynamicScene


def build_scene(sampler: SceneSampler) -> DynamicScene:
    scene = DynamicScene()
    terrain = add_terrain(
        sampler,
        scene,
        relief=sampler.sample_log_uniform(0.2, 1.5),
        lake_probability=0.2,
        cliff_height=sampler.sample_log_uniform(4, 60),
    )
    plant_counts = {
        "tree": sampler.choose_item([0, 20, 150]),
        "bush": sampler.sample_integer(0, 300),
        "rock": sampler.sample_integer(10, 150),
    }
    object_count = sampler.choose_item([0, 0, 2])
    populate_terrain(sampler, scene, terrain, plant_counts=plant_counts, object_count=object_count)
    return scene
