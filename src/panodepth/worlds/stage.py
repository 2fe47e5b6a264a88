"""Scenes with actors: vehicles and people, which can move or be omitted independently."""

from dataclasses import dataclass, field

import numpy as np

from .renderer.vectors import Vector3
from .sampling import SceneSampler
from .scene.builder import LocalFrame, Scene
from .scene.props import Prop, sample_prop

ACTOR_ROLES = ("car", "person")
CAMERA_CLEARANCE = 0.45  # meters between the camera and an actor's footprint


@dataclass
class Actor:
    """A prop that moves along the y axis of `start_frame`."""

    prop: Prop
    start_frame: LocalFrame
    speed: float = 0.0  # meters per second
    path_length: float = 1.0  # meters, after which it returns to the start
    initial_distance: float = 0.0  # meters along the path at time zero

    def compute_frame(self, seconds: float) -> LocalFrame:
        distance = (self.initial_distance + self.speed * seconds) % self.path_length
        return self.start_frame.create_frame(y=distance)


@dataclass
class DynamicScene(Scene):
    """Static geometry, and `actors`, which only `create_snapshot` converts to geometry."""

    actors: list[Actor] = field(default_factory=list)

    def add_random_prop(self, sampler: SceneSampler, role: str, frame: LocalFrame) -> None:
        self.add_prop(sample_prop(sampler, role), frame, role)

    def add_prop(self, prop: Prop, frame: LocalFrame, role: str) -> None:
        """Add a stationary actor if `role` is in `ACTOR_ROLES`, and static geometry otherwise."""
        if role in ACTOR_ROLES:
            self.actors.append(Actor(prop, frame))
        else:
            prop.add_to_scene(frame)

    def create_snapshot(self, seconds: float, camera_position: Vector3) -> Scene:
        """Return a copy with the actors at that time, except those within `CAMERA_CLEARANCE`."""
        snapshot = self.copy_geometry()
        for actor in self.actors:
            matrix = actor.compute_frame(seconds).matrix
            local_camera_position = (camera_position - matrix[:3, 3]) @ matrix[:3, :3]
            x_distance, y_distance, _ = np.abs(local_camera_position)
            if (
                x_distance > actor.prop.width / 2 + CAMERA_CLEARANCE
                or y_distance > actor.prop.depth / 2 + CAMERA_CLEARANCE
            ):
                actor.prop.add_to_scene(LocalFrame(snapshot, matrix))
        return snapshot
