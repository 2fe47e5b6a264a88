"""A rectangular room, and the openings in its walls."""

import math
from dataclasses import dataclass, field
from typing import Literal

from ..builder import Interval, LocalFrame, Scene
from ..intervals import compute_length, compute_overlap

HALF_WALL_THICKNESS = 0.06  # meters; each of two adjacent rooms builds its own half of a wall
OPENING_CLEARANCE = 0.08  # meters beside an opening, which its casing occupies
WALL_INDICES = range(4)  # counterclockwise, from the wall at the lowest y

type OpeningKind = Literal["open_door", "closed_door", "doorway", "unframed", "arch", "window"]
"""A "doorway" is a door seen from the room that does not own its leaf: only a casing."""

DOOR_KINDS = ("open_door", "closed_door", "doorway")


@dataclass
class Opening:
    """A hole in a wall. `x` and `z` are in the wall's frame."""

    kind: OpeningKind
    x: Interval
    z: Interval


@dataclass(eq=False)
class Room:
    """An axis-aligned room with its floor at z = 0. `x` and `y` are in the scene's frame."""

    x: Interval
    y: Interval
    height: float
    openings: list[list[Opening]] = field(default_factory=lambda: [[] for _ in WALL_INDICES])
    """For each wall."""
    interior_intervals: list[list[Interval]] = field(
        default_factory=lambda: [[] for _ in WALL_INDICES]
    )
    """For each wall, the parts that adjoin another room, in the wall's frame."""

    @property
    def width(self) -> float:
        return compute_length(self.x)

    @property
    def depth(self) -> float:
        return compute_length(self.y)

    @property
    def area(self) -> float:
        return self.width * self.depth

    @property
    def is_narrow(self) -> bool:
        """Whether the room has the width of a corridor."""
        return min(self.width, self.depth) < 2.2

    @property
    def has_window(self) -> bool:
        return any(opening.kind == "window" for wall in self.openings for opening in wall)

    def get_wall_length(self, wall_index: int) -> float:
        return self.width if wall_index % 2 == 0 else self.depth

    def get_opposite_wall_distance(self, wall_index: int) -> float:
        return self.depth if wall_index % 2 == 0 else self.width

    def create_wall_frame(self, scene: Scene, wall_index: int) -> LocalFrame:
        """Return the frame in which x runs along the wall from 0, and y into the room."""
        min_x, max_x = self.x
        min_y, max_y = self.y
        corners = (min_x, min_y), (max_x, min_y), (max_x, max_y), (min_x, max_y)
        x, y = corners[wall_index]
        return scene.create_frame(x=x, y=y, yaw=wall_index * math.pi / 2)

    def convert_to_wall_interval(self, wall_index: int, interval: Interval) -> Interval:
        """Convert an interval of the scene axis that is parallel to a wall to that wall's x."""
        low, high = self.x if wall_index % 2 == 0 else self.y
        if wall_index < 2:
            return interval[0] - low, interval[1] - low
        return high - interval[1], high - interval[0]

    def is_wall_solid(self, wall_index: int, x: Interval, z: Interval = (0, math.inf)) -> bool:
        """Return whether a rectangle in a wall's frame is clear of all openings."""
        return not any(
            compute_overlap(opening.x, x) > -OPENING_CLEARANCE and compute_overlap(opening.z, z) > 0
            for opening in self.openings[wall_index]
        )
