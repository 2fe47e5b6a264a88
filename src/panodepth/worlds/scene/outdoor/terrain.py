"""The ground: a plane, or a height field with hills, cliffs, a lake and a trail along x."""

import bisect
import math
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import map_coordinates

from ...assets.textures import generate_noise
from ...sampling import SceneSampler
from ..builder import Material, Scene
from ..primitives import triangulate_grid

# The x and y of the grid's vertices, in meters: 0.5 apart at the origin, and out to 1.3 km.
GRID_COORDINATES = (np.sinh(np.linspace(-1, 1, 97) * 6.5) * 4).tolist()
GRID_X, GRID_Y = np.meshgrid(GRID_COORDINATES, GRID_COORDINATES)
GROUND_EXTENT = (-3000, 3000)  # meters along x and y; planes appear to extend to the horizon
MIN_SOIL_NORMAL_Z = 0.7  # the cosine of a slope of 46 degrees; steeper triangles are bare rock
MIN_CLEARING_RADIUS = 1.5  # meters; leaves space for the camera where there is no trail
MAX_CLEARING_RADIUS = 12.0  # meters; keeps plants in view beside a wide trail


@dataclass
class Terrain:
    heights: np.ndarray
    """(N, N) meters over `GRID_COORDINATES`, with one row per y coordinate."""
    water_level: float
    """The z of the lake's surface, or negative infinity without a lake."""
    clearing_radius: float
    """Meters around the origin that stay free of plants; about the trail's half width."""

    def get_height(self, x: float, y: float) -> float | None:
        """Return the z of the triangulated surface at (`x`, `y`), or None under water."""
        column, u = _find_grid_cell(x)
        row, v = _find_grid_cell(y)
        # The corners are named by their (u, v). The cell's diagonal joins 00 and 11.
        (z00, z10), (z01, z11) = self.heights[row : row + 2, column : column + 2].tolist()
        if u > v:
            z = z00 + u * (z10 - z00) + v * (z11 - z10)
        else:
            z = z00 + v * (z01 - z00) + u * (z11 - z01)
        return z if z > self.water_level else None


def _find_grid_cell(coordinate: float) -> tuple[int, float]:
    """Return the index of the nearest cell, and the position in it as a fraction of its size."""
    index = bisect.bisect(GRID_COORDINATES, coordinate) - 1
    index = min(max(index, 0), len(GRID_COORDINATES) - 2)
    start, end = GRID_COORDINATES[index : index + 2]
    return index, (coordinate - start) / (end - start)


def add_ground_plane(scene: Scene, material: Material, z: float = 0) -> None:
    """Add a horizontal slab over `GROUND_EXTENT`, with its top at `z`."""
    scene.create_frame().add_box(x=GROUND_EXTENT, y=GROUND_EXTENT, z=(z - 1, z), material=material)


def add_water_plane(sampler: SceneSampler, scene: Scene, z: float) -> None:
    color = sampler.materials.sample_color(
        hue=(0.3, 0.6), saturation=(0.2, 0.6), value=(0.12, 0.35)
    )
    roughness = sampler.sample_log_uniform(0.03, 0.6)
    add_ground_plane(
        scene, Material(*color, specular=0.1, roughness=roughness, stain_strength=0.5), z
    )


def add_terrain(
    sampler: SceneSampler,
    scene: Scene,
    *,
    relief: float,
    lake_probability: float,
    cliff_height: float = 0,
    grass_probability: float = 0.6,
) -> Terrain:
    """Add a height field that passes through the origin, and return it for height queries.

    Args:
        sampler: The source of random choices.
        scene: The scene to add the triangles to.
        relief: The factor on the height of bumps and nearby hills, from 0 (flat) to 2.
        lake_probability: Of a lake on the +x side of the origin.
        cliff_height: In meters, of cliffs on one or both sides of the x axis; 0 for none.
        grass_probability: That the soil is grass, not bare earth.
    """
    noise = generate_noise(sampler.rng, 2.0, size=64)
    heights = _sample_hills(sampler, noise, relief)
    if cliff_height > 0:
        cliff_count = sampler.sample_integer(1, 2)
        for y_sign in (1, -1)[:cliff_count]:
            heights += _sample_cliff(sampler, noise, height=cliff_height, y_sign=y_sign)
    center_index = len(heights) // 2
    heights -= heights[center_index, center_index]

    water_level = -math.inf
    if sampler.sample_bool(lake_probability):
        water_level = -sampler.sample_uniform(0.3, 2)
        heights -= _sample_basin_depths(sampler)
        add_water_plane(sampler, scene, water_level)

    triangles = triangulate_grid(np.dstack([GRID_X, GRID_Y, heights]))  # (F, 3, 3)
    vertex_y = triangles[..., 1]
    axis_distances = np.abs(vertex_y.min(axis=1) + vertex_y.max(axis=1)) / 2  # (F,)
    trail_half_width = 0.0
    if sampler.sample_bool(0.5):
        trail_half_width = sampler.sample_log_uniform(1, 4 if cliff_height > 0 else 25)
    trail_mask = axis_distances < trail_half_width
    _add_surface(
        sampler, scene, triangles, trail_mask=trail_mask, grass_probability=grass_probability
    )
    clearing_radius = axis_distances[trail_mask].max(initial=MIN_CLEARING_RADIUS)
    return Terrain(heights, water_level, min(MAX_CLEARING_RADIUS, clearing_radius))


def _resample_noise(noise: np.ndarray, cell_size: float) -> np.ndarray:
    """Return the tiled `noise` at the grid's vertices, with `cell_size` meters to an element."""
    indices = [GRID_Y / cell_size, GRID_X / cell_size]
    return map_coordinates(noise, indices, order=1, mode="grid-wrap")


def _sample_hills(sampler: SceneSampler, noise: np.ndarray, relief: float) -> np.ndarray:
    """Return (N, N) heights: bumps and hills everywhere, and mountains from 60 meters outward."""
    bumps = 0.25 * _resample_noise(noise, cell_size=0.6)
    hills = 4 * _resample_noise(noise, cell_size=5)
    mountain_height = sampler.sample_log_uniform(2, 70)
    mountain_weights = np.clip(np.hypot(GRID_X, GRID_Y) / 400 - 0.15, 0, 1)
    mountains = mountain_height * mountain_weights * np.abs(_resample_noise(noise, cell_size=40))
    return relief * (bumps + hills) + mountains


def _sample_cliff(
    sampler: SceneSampler, noise: np.ndarray, *, height: float, y_sign: int
) -> np.ndarray:
    """Return the (N, N) heights of a cliff along x, on the side where y has the sign `y_sign`."""
    base_distance = sampler.sample_log_uniform(5, 30)
    slope = sampler.sample_log_uniform(0.5, 4)
    base_noise = 1.2 * _resample_noise(noise, cell_size=1.1)
    distances_past_base = np.maximum(y_sign * GRID_Y - base_distance + base_noise, 0)
    profile = height * np.tanh(distances_past_base * slope / height)
    return profile * (1 + 0.15 * _resample_noise(noise, cell_size=0.8))


def _sample_basin_depths(sampler: SceneSampler) -> np.ndarray:
    """Return the (N, N) meters by which a lake, a band parallel to y, lowers the ground."""
    near_shore_x = sampler.sample_log_uniform(5, 30)
    far_shore_x = sampler.sample_log_uniform(40, 2000)
    shore_slope = 0.25
    depths = np.clip((GRID_X - near_shore_x) * shore_slope, min=0, max=6)
    return np.where(far_shore_x > GRID_X, depths, 0)


def _add_surface(
    sampler: SceneSampler,
    scene: Scene,
    triangles: np.ndarray,
    *,
    trail_mask: np.ndarray,
    grass_probability: float,
) -> None:
    """Add (F, 3, 3) `triangles` as soil, as trail under the (F,) mask, or as rock where steep."""
    materials = sampler.materials
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    steep_mask = np.abs(normals[:, 2]) < MIN_SOIL_NORMAL_Z * np.linalg.norm(normals, axis=1)

    rock_kind = sampler.choose_item(["rough", "stones"])
    rock_color = materials.sample_neutral_color()
    rock_material = materials.sample_textured(rock_kind, rock_color, stain_strength=1.0)
    rock_material = rock_material._replace(tile_size=sampler.sample_log_uniform(3, 14))
    paving = materials.sample_paving()
    bare_earth = materials.sample_soil(grass_probability=0)
    trail_material = sampler.choose_item([paving, bare_earth])
    soil_material = materials.sample_soil(grass_probability)

    frame = scene.create_frame()
    frame.add_triangles(triangles[~trail_mask & ~steep_mask], soil_material)
    frame.add_triangles(triangles[trail_mask], trail_material)
    frame.add_triangles(triangles[~trail_mask & steep_mask], rock_material)
