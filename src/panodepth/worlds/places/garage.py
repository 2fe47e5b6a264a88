"""Private garages and parking decks."""

from ..sampling import SceneSampler
from ..scene.indoor.building import build_indoor_scene
from ..scene.indoor.floor_plan import BuildingConfig
from ..stage import DynamicScene


def build_scene(sampler: SceneSampler) -> DynamicScene:
    width = sampler.sample_log_uniform(5, 40)
    config = BuildingConfig(
        width=width,
        depth=max(4, width * sampler.sample_uniform(0.5, 1)),
        max_room_length=60,
        ceiling_height=sampler.sample_uniform(2.2, 3.4),
        corridor_probability=0,
    )
    room_type_weights = {"parking": 2, "storage": 1}
    return build_indoor_scene(sampler, config, room_type_weights)
