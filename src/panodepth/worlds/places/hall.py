"""Halls, churches, studios and warehouses."""

from ..sampling import SceneSampler
from ..scene.indoor.building import build_indoor_scene
from ..scene.indoor.floor_plan import BuildingConfig
from ..stage import DynamicScene


def build_scene(sampler: SceneSampler) -> DynamicScene:
    ceiling_height = sampler.sample_log_uniform(3, 12)
    config = BuildingConfig(
        width=ceiling_height * sampler.sample_log_uniform(2, 5),
        depth=ceiling_height * sampler.sample_log_uniform(1.3, 3),
        max_room_length=ceiling_height * sampler.sample_uniform(3, 6),
        ceiling_height=ceiling_height,
        corridor_probability=0.15,
    )
    room_type_weights = {"storage": 3, "office": 2, "living_room": 2}
    return build_indoor_scene(sampler, config, room_type_weights)
