"""Narrow, crooked streets between low houses."""

from ..sampling import SceneSampler
from ..scene.outdoor.district import DistrictConfig
from ..scene.outdoor.streets import build_street_scene
from ..stage import DynamicScene


def build_scene(sampler: SceneSampler) -> DynamicScene:
    district = DistrictConfig(
        road_half_width=sampler.sample_uniform(1.5, 5),
        sidewalk_width=sampler.sample_uniform(0.01, 1.5),
        story_count_range=(2, 5),
        house_width_range=(5, 14),
        house_spacing_range=(0, 0.5),
        road_material=sampler.materials.sample_paving(),
        max_skew=0.3,
        has_road_markings=False,
    )
    return build_street_scene(sampler, district)
