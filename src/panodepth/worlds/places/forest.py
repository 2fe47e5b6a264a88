"""Dense trees over undergrowth."""

from ..sampling import SceneSampler
from ..scene.outdoor.landscape import add_tree_line, populate_terrain
from ..scene.outdoor.terrain import add_terrain
from ..stage import DynamicScene


def build_scene(sampler: SceneSampler) -> DynamicScene:
    scene = DynamicScene()
    terrain = add_terrain(
        sampler, scene, relief=sampler.sample_log_uniform(0.05, 1), lake_probability=0.15
    )
    add_tree_line(sampler, scene, terrain)
    plant_counts = {
        "tree": sampler.sample_integer(200, 600),
        "bush": sampler.sample_integer(30, 250),
        "grass": sampler.sample_integer(0, 200),
        "rock": sampler.sample_integer(0, 80),
    }
    object_count = sampler.choose_item([0, 0, 0, 2])
    populate_terrain(sampler, scene, terrain, plant_counts=plant_counts, object_count=object_count)
    return scene
