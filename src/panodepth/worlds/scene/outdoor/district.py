"""The parameters that distinguish one urban scene type from another."""

from dataclasses import dataclass

from ..builder import Interval, Material


@dataclass(kw_only=True)
class DistrictConfig:
    """The dimensions of streets and houses, in meters."""

    road_half_width: float
    sidewalk_width: float
    story_count_range: Interval
    house_width_range: Interval
    house_spacing_range: Interval
    """The range of the distance between the side walls of neighboring houses."""
    road_material: Material
    yard_depth: float = 0.0
    """The distance from the sidewalk to the houses; 0 for no front yards."""
    max_skew: float = 0.04
    """Radians by which a street may deviate from its nominal direction. Houses deviate less."""
    has_road_markings: bool = True
