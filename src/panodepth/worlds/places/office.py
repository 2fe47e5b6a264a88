"""Offices and schools: rooms along a corridor."""

from ..sampling import SceneSampler
from ..scene.indoor.building import build_indoor_scene
from ..scene.indoor.floor_plan import BuildingConfig
from ..stage import DynamicScene


def build_scene(sampler: SceneSampler) -> DynamicScene:
    config = BuildingConfig(
        width=sampler.sample_uniform(9, 28),
        depth=sampler.sample_uniform(7, 16),
        max_room_length=sampler.sample_uniform(5, 12),
        ceiling_height=2.25 + sampler.sample_log_uniform(0.15, 2.2),
        corridor_probability=0.8,
    )
    room_type_weights = {"office": 6, "living_room": 1, "kitchen": 1, "storage": 0.7}
    return build_indoor_scene(sampler, config, room_type_weights)
