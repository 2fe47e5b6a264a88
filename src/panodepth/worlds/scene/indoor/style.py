"""The materials and dimensions that the rooms of one building have in common."""

from dataclasses import dataclass

from ...sampling import SceneSampler
from ..builder import Material


@dataclass(kw_only=True)
class InteriorStyle:
    wall_material: Material
    floor_material: Material
    ceiling_material: Material
    trim_material: Material
    door_material: Material
    baseboard_height: float
    daylight_intensity: float
    """The light that enters per square meter of window; 0 at night."""


def sample_interior_style(sampler: SceneSampler) -> InteriorStyle:
    materials = sampler.materials
    trim_material = materials.sample_furniture_finish()
    is_daytime = sampler.sample_bool(0.85)
    daylight_intensity = sampler.sample_log_uniform(0.3, 2.5) if is_daytime else 0.0
    doors_match_trim = sampler.sample_bool(0.6)
    door_material = trim_material if doors_match_trim else materials.sample_furniture_finish()
    return InteriorStyle(
        wall_material=materials.sample_wall(),
        floor_material=materials.sample_floor(),
        ceiling_material=materials.sample_ceiling(),
        trim_material=trim_material,
        door_material=door_material,
        baseboard_height=sampler.sample_uniform(0.04, 0.16),
        daylight_intensity=daylight_intensity,
    )
