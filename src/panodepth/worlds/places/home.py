"""Apartments and houses."""

from ..sampling import SceneSampler
from ..scene.indoor.building import build_indoor_scene
from ..scene.indoor.floor_plan import BuildingConfig
from ..stage import DynamicScene


def build_scene(sampler: SceneSampler) -> DynamicScene:
    config = BuildingConfig(
        width=sampler.sample_uniform(6, 15),
        depth=sampler.sample_uniform(5, 12),
        max_room_length=sampler.sample_uniform(4, 8),
        ceiling_height=2.2 + sampler.sample_log_uniform(0.12, 1.7),
        corridor_probability=0.4,
    )
    room_type_weights = {"bedroom": 3, "living_room": 4, "kitchen": 3, "office": 1, "storage": 0.6}
    return build_indoor_scene(sampler, config, room_type_weights)
