"""Detached houses behind front yards."""

from ..sampling import SceneSampler
from ..scene.outdoor.district import DistrictConfig
from ..scene.outdoor.streets import build_street_scene
from ..stage import DynamicScene


def build_scene(sampler: SceneSampler) -> DynamicScene:
    district = DistrictConfig(
        road_half_width=sampler.sample_uniform(2.5, 5),
        sidewalk_width=sampler.sample_uniform(1, 2.5),
        yard_depth=sampler.sample_uniform(3, 12),
        story_count_range=(1, 3),
        house_width_range=(7, 16),
        house_spacing_range=(2, 14),
        road_material=sampler.materials.sample_asphalt(),
        has_road_markings=sampler.sample_bool(0.5),
    )
    return build_street_scene(sampler, district)
