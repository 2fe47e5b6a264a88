"""Paint on a road. In a street's frame, x runs along the road and y = 0 is its center line."""

import numpy as np

from ...sampling import SceneSampler
from ..builder import Interval, LocalFrame, Material
from ..intervals import center_interval

LANE_WIDTH_RANGE = (3.0, 3.6)  # meters
LINE_HALF_WIDTH = 0.06  # meters
STRIPE_THICKNESS = 0.003  # meters; applies to the dashes and the crosswalk
LINE_THICKNESS = 0.004  # meters; more than `STRIPE_THICKNESS`, so that the two are not coplanar
CROSSWALK_CLEARANCE = 4  # meters from the start of a street to the start of its lane lines
WHITE_PAINT = Material(0.7, 0.7, 0.66, stain_strength=0.6)
YELLOW_PAINT = Material(0.7, 0.5, 0.08, stain_strength=0.6)


def add_road_markings(
    sampler: SceneSampler, street_frame: LocalFrame, *, x: Interval, road_half_width: float
) -> None:
    """Mark the part `x` of a road. If that starts at an intersection, it gets a crosswalk."""
    start_x, end_x = x
    _add_center_dashes(street_frame, x)
    if start_x > 0:
        _add_crosswalk(street_frame, start_x, road_half_width)

    line_x_range = (start_x + CROSSWALK_CLEARANCE, end_x)
    has_double_center_line = sampler.sample_bool(0.4)
    if has_double_center_line:
        _add_line_pair(street_frame, x=line_x_range, offset=0.14, paint=YELLOW_PAINT)
    lane_width = sampler.sample_uniform(*LANE_WIDTH_RANGE)
    has_edge_lines = sampler.sample_bool(0.4)
    if has_edge_lines:
        _add_line_pair(
            street_frame, x=line_x_range, offset=road_half_width - 0.3, paint=WHITE_PAINT
        )
    if lane_width < road_half_width and sampler.sample_bool(0.7):
        _add_line_pair(street_frame, x=line_x_range, offset=lane_width, paint=WHITE_PAINT)


def _add_center_dashes(street_frame: LocalFrame, x: Interval) -> None:
    for dash_x in np.arange(x[0] + 5, x[1], step=7):
        street_frame.add_box(
            x=(dash_x, dash_x + 3), y=(-0.07, 0.07), z=(0, STRIPE_THICKNESS), material=WHITE_PAINT
        )


def _add_crosswalk(street_frame: LocalFrame, start_x: float, road_half_width: float) -> None:
    for stripe_y in np.arange(0.4 - road_half_width, road_half_width - 0.5, step=1.0):
        street_frame.add_box(
            x=(start_x, start_x + 3),
            y=(stripe_y, stripe_y + 0.5),
            z=(0, STRIPE_THICKNESS),
            material=WHITE_PAINT,
        )


def _add_line_pair(
    street_frame: LocalFrame, *, x: Interval, offset: float, paint: Material
) -> None:
    """Add a solid line at `offset` on each side of the road's center."""
    for line_center in -offset, offset:
        y = center_interval(line_center, LINE_HALF_WIDTH)
        street_frame.add_box(x=x, y=y, z=(0, LINE_THICKNESS), material=paint)
