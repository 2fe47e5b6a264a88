"""Populating a terrain with plants, rocks, man-made objects and camera locations."""

from collections.abc import Mapping

from ...sampling import SceneSampler
from ...stage import DynamicScene
from ..structures import add_canopy
from .houses import add_house
from .terrain import Terrain
from .vegetation import scatter_plants

# Meters beyond the terrain's clearing within which each role is scattered.
SCATTER_DISTANCES = {"tree": 75, "bush": 40, "grass": 12, "rock": 35}
# The relative frequency of each kind of object. Every key except "house" and "canopy" is a role for
# `add_random_prop`.
OBJECT_WEIGHTS = {"house": 2, "canopy": 0.6, "street": 3, "person": 2, "streetlamp": 1, "car": 1}
CAMERA_LOCATION_COUNT = 16  # candidates; those under water are omitted


def populate_terrain(
    sampler: SceneSampler,
    scene: DynamicScene,
    terrain: Terrain,
    *,
    plant_counts: Mapping[str, int],
    object_count: int,
) -> None:
    """Add plants, objects and camera locations, omitting those that would be under water.

    Args:
        sampler: The source of random choices.
        scene: The scene that contains `terrain`.
        terrain: The result of `add_terrain`.
        plant_counts: The number of plants for some roles of `SCATTER_DISTANCES`.
        object_count: The number of man-made objects and people.
    """
    for role, count in plant_counts.items():
        radius_range = (terrain.clearing_radius, terrain.clearing_radius + SCATTER_DISTANCES[role])
        scatter_plants(
            sampler, scene, role=role, count=count, radius_range=radius_range, terrain=terrain
        )
    for _ in range(object_count):
        _add_object(sampler, scene, terrain)
    for _ in range(CAMERA_LOCATION_COUNT):
        x = sampler.sample_uniform(-8, 4)  # a lake starts at x = 5 or beyond
        y = sampler.sample_uniform(-4, 4)
        z = terrain.get_height(x, y)
        if z is not None:
            scene.camera_locations.append((x, y, z))


def add_tree_line(sampler: SceneSampler, scene: DynamicScene, terrain: Terrain) -> None:
    """Add a ring of distant trees around the origin."""
    inner_radius = sampler.sample_log_uniform(22, 150)
    scatter_plants(
        sampler,
        scene,
        role="tree",
        count=sampler.sample_integer(0, 700),
        radius_range=(inner_radius, inner_radius * 1.6),
        terrain=terrain,
    )


def _add_object(sampler: SceneSampler, scene: DynamicScene, terrain: Terrain) -> None:
    """Add an object of `OBJECT_WEIGHTS` that faces the origin, unless it would be under water."""
    kind = sampler.choose_weighted_item(OBJECT_WEIGHTS)
    radial_frame = scene.create_frame(yaw=sampler.sample_angle())
    distance_range = (12, 120) if kind == "house" else (3, 30)
    horizontal_frame = radial_frame.create_frame(y=-sampler.sample_log_uniform(*distance_range))
    x, y, _ = horizontal_frame.transform_point()
    z = terrain.get_height(x, y)
    if z is None:
        return
    frame = horizontal_frame.create_frame(z=z)
    if kind == "house":
        add_house(
            sampler,
            frame,
            width=sampler.sample_log_uniform(6, 25),
            depth=sampler.sample_uniform(6, 12),
            story_count=sampler.sample_integer(1, 4),
        )
    elif kind == "canopy":
        add_canopy(
            sampler,
            frame,
            length=sampler.sample_uniform(4, 14),
            width=sampler.sample_uniform(3, 9),
            height=sampler.sample_uniform(2.6, 4.5),
        )
    else:
        scene.add_random_prop(sampler, kind, frame)
