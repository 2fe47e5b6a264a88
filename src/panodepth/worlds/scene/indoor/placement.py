"""Placing props in a room without collisions."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...sampling import SceneSampler
from ...stage import DynamicScene
from ..builder import Interval, LocalFrame
from ..intervals import center_interval, compute_center, compute_length, compute_overlap
from ..props import Prop
from .rooms import DOOR_KINDS, HALF_WALL_THICKNESS, WALL_INDICES, Room

# Tall props and wall decorations occupy their part of a wall. Low props fit below them.
MAX_LOW_PROP_HEIGHT = 1.3  # meters; a higher prop occupies the wall behind it
MAX_LOW_SLOT_TOP = 1.2  # meters; a higher slot needs an unoccupied part of the wall
CORNER_CLEARANCE = 0.01  # meters between a slot and the adjacent wall


class Footprint(NamedTuple):
    """A reserved rectangle of the floor, in the scene's frame, and the height of its contents."""

    x: Interval
    y: Interval
    height: float


class WallSlot(NamedTuple):
    """A free interval `x` in the frame of a wall."""

    wall_index: int
    wall_frame: LocalFrame
    x: Interval


@dataclass
class PropPlacer:
    """Adds props to one room, and records which parts of its floor and walls are occupied.

    The floor in front of each door is reserved from the start.
    """

    sampler: SceneSampler
    scene: DynamicScene
    room: Room
    footprints: list[Footprint] = field(default_factory=list, init=False)
    _occupied_wall_intervals: list[list[Interval]] = field(
        default_factory=lambda: [[] for _ in WALL_INDICES], init=False
    )

    def __post_init__(self) -> None:
        for wall_index, openings in enumerate(self.room.openings):
            wall_frame = self.room.create_wall_frame(self.scene, wall_index)
            for opening in openings:
                if opening.kind in DOOR_KINDS:
                    frame = wall_frame.create_frame(x=compute_center(opening.x), y=0.45)
                    self.reserve_floor(frame, width=compute_length(opening.x), depth=0.8, height=0)

    def is_floor_free(self, x: Interval, y: Interval, above_height: float = -math.inf) -> bool:
        """Return whether a rectangle overlaps no footprint that is higher than `above_height`."""
        return not any(
            compute_overlap(x, footprint.x) > 0
            and compute_overlap(y, footprint.y) > 0
            and footprint.height > above_height
            for footprint in self.footprints
        )

    def reserve_floor(
        self, frame: LocalFrame, *, width: float, depth: float, height: float
    ) -> bool:
        """Reserve the axis-aligned bounds of a box that is centered on the z axis of `frame`.

        Returns:
            False, with nothing reserved, if they leave the room or overlap a footprint.
        """
        room = self.room
        center_x, center_y, _ = frame.transform_point()
        half_width, half_depth = np.abs(frame.matrix[:2, :2]) @ (width / 2, depth / 2)
        x = center_interval(center_x, half_width)
        y = center_interval(center_y, half_depth)
        is_inside = _contains_interval(room.x, x) and _contains_interval(room.y, y)
        if not is_inside or height > room.height or not self.is_floor_free(x, y):
            return False
        self.footprints.append(Footprint(x, y, height))
        return True

    def reserve_wall(self, wall_index: int, x: Interval) -> None:
        """Exclude the interval `x` of a wall from later slots that exceed `MAX_LOW_SLOT_TOP`."""
        self._occupied_wall_intervals[wall_index].append(x)

    def sample_wall_slot(self, width: float, z: Interval) -> WallSlot | None:
        """Sample one position on a random wall, and return it if the rectangle there is free."""
        wall_index = self.sampler.choose_item(WALL_INDICES)
        wall_length = self.room.get_wall_length(wall_index)
        min_start = HALF_WALL_THICKNESS + CORNER_CLEARANCE
        max_start = wall_length - width - HALF_WALL_THICKNESS - CORNER_CLEARANCE
        is_in_corner = self.sampler.sample_bool(0.25)
        if is_in_corner:
            start = self.sampler.choose_item([min_start, max_start])
        else:
            start = self.sampler.sample_uniform(min_start, max_start)
        x = (start, start + width)
        is_occupied = z[1] > MAX_LOW_SLOT_TOP and any(
            compute_overlap(x, occupied) > 0
            for occupied in self._occupied_wall_intervals[wall_index]
        )
        if max_start < min_start or is_occupied or not self.room.is_wall_solid(wall_index, x, z):
            return None
        return WallSlot(wall_index, self.room.create_wall_frame(self.scene, wall_index), x)

    def place_at(self, prop: Prop, frame: LocalFrame, role: str = "") -> bool:
        """Add `prop` at `frame` if it fits, and return whether it does.

        `role` is passed to `DynamicScene.add_prop`, which makes actors of cars and people.
        """
        if not self.reserve_floor(frame, width=prop.width, depth=prop.depth, height=prop.height):
            return False
        self.scene.add_prop(prop, frame, role)
        return True

    def place_against_wall(self, prop: Prop, attempt_count: int = 4) -> LocalFrame | None:
        """Add `prop` with its back to a wall. Return its frame, or None if no attempt fits."""
        for _ in range(attempt_count):
            slot = self.sample_wall_slot(prop.width, z=(0, prop.height - 0.1))
            if slot is None:
                continue
            frame = slot.wall_frame.create_frame(
                x=compute_center(slot.x), y=HALF_WALL_THICKNESS + prop.depth / 2
            )
            if self.place_at(prop, frame):
                if prop.height > MAX_LOW_PROP_HEIGHT:
                    self.reserve_wall(slot.wall_index, slot.x)
                return frame
        return None

    def place_freestanding(
        self, prop: Prop, role: str = "", attempt_count: int = 4
    ) -> LocalFrame | None:
        """Add `prop` anywhere on the floor. Return its frame, or None if no attempt fits."""
        sampler = self.sampler
        for _ in range(attempt_count):
            is_axis_aligned = sampler.sample_bool(0.75)
            if is_axis_aligned:
                yaw = sampler.sample_integer(0, 3) * math.pi / 2
            else:
                yaw = sampler.sample_angle()
            x = sampler.sample_uniform(*self.room.x)
            y = sampler.sample_uniform(*self.room.y)
            frame = self.scene.create_frame(x=x, y=y, yaw=yaw)
            if self.place_at(prop, frame, role):
                return frame
        return None


def _contains_interval(outer: Interval, inner: Interval) -> bool:
    return outer[0] < inner[0] and inner[1] < outer[1]
