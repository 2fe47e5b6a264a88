"""Instances of plant meshes. Rocks count as plants here, as they are scattered in the same way."""

import math

from ...sampling import SceneSampler
from ..builder import Interval, LocalFrame, Scene
from .terrain import Terrain

SCALE_RANGES = {"tree": (0.6, 1.7), "bush": (0.5, 1.8), "grass": (0.5, 1.6), "rock": (0.15, 2.5)}
RADIUS_EXPONENT = 0.8  # above the 0.5 of a uniform disk, so plants are denser near the camera
EMBEDDING_DEPTH = 0.03  # meters below the ground, so that a plant's base touches a slope


def add_plant(sampler: SceneSampler, frame: LocalFrame, role: str) -> None:
    """Add a mesh of `role`, a key of `SCALE_RANGES`, with a random tint, yaw and scale."""
    brightness = sampler.sample_uniform(0.6, 1.25)
    red_gain = sampler.sample_uniform(0.85, 1.3)
    plant_frame = frame.create_frame(yaw=sampler.sample_angle())
    mesh = sampler.choose_item(sampler.library.meshes_by_role[role])
    scale = sampler.sample_log_uniform(*SCALE_RANGES[role])
    plant_frame.add_mesh(mesh, scale, tint=(brightness * red_gain, brightness, brightness))


def scatter_plants(
    sampler: SceneSampler,
    scene: Scene,
    *,
    role: str,
    count: int,
    radius_range: Interval,
    terrain: Terrain | None = None,
) -> None:
    """Add up to `count` plants in an annulus around the origin, omitting those under water.

    They rest on `terrain`, or on z = 0 if that is None.
    """
    min_radius, max_radius = radius_range
    for _ in range(count):
        radius = min_radius + (max_radius - min_radius) * sampler.rng.random() ** RADIUS_EXPONENT
        azimuth = sampler.sample_angle()
        x = radius * math.cos(azimuth)
        y = radius * math.sin(azimuth)
        z = 0.0 if terrain is None else terrain.get_height(x, y)
        if z is not None:
            add_plant(sampler, scene.create_frame(x=x, y=y, z=z - EMBEDDING_DEPTH), role)
