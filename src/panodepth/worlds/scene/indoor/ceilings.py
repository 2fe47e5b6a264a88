"""Flat and vaulted ceilings, with their beams, soffits and ducts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...sampling import SceneSampler
from ..builder import Interval, LocalFrame, Material, Scene
from ..primitives import triangulate_grid
from .rooms import WALL_INDICES, Room

MAX_CEILING_HEIGHT = 15.0  # meters; limits a vault's highest point
MIN_VAULT_SPAN = 2.8  # meters; narrower rooms have flat ceilings
HALL_AREA = 80  # square meters; larger rooms have vaults and beams more often
PROFILE_X = np.linspace(0, 1, 25)  # fractions of a ceiling's width
VAULT_PROFILES = {  # heights over `PROFILE_X`, as fractions of the vault's rise
    "shed": PROFILE_X,
    "gable": 1 - np.abs(2 * PROFILE_X - 1),
    "barrel": np.sqrt(1 - (2 * PROFILE_X - 1) ** 2),
    "trapezoid": np.minimum(1, 2 - np.abs(4 * PROFILE_X - 2)),
}


@dataclass(kw_only=True)
class Ceiling:
    """A profile over x from 0 to `width`, extruded over y from 0 to `depth`."""

    frame: LocalFrame
    """A wall's frame, raised to the room's height."""
    width: float
    depth: float
    is_vaulted: bool
    profile_z: np.ndarray
    """Meters above the frame, over `PROFILE_X`."""

    def add_strip(self, y: Interval, drop: float, material: Material) -> None:
        """Add a strip over `y` that follows the profile, `drop` meters below it, with its sides."""
        cross_section = (y[0], 0), (y[0], drop), (y[1], drop), (y[1], 0)
        x = PROFILE_X * self.width
        rows = [
            np.stack([x, np.full_like(x, row_y), self.profile_z - row_drop], axis=1)
            for row_y, row_drop in cross_section
        ]
        points = np.array(rows)  # (4, len(PROFILE_X), 3)
        if not self.is_vaulted:
            points = points[:, [0, -1]]
        self.frame.add_triangles(triangulate_grid(points), material)


def add_ceiling(sampler: SceneSampler, scene: Scene, room: Room, *, material: Material) -> float:
    """Add the ceiling of `room`, and return the z of its highest point."""
    ceiling = _sample_ceiling(sampler, scene, room)
    ceiling.add_strip(y=(0, ceiling.depth), drop=0, material=material)
    beam_probability = 0.55 if ceiling.is_vaulted or room.area > HALL_AREA else 0.12
    if sampler.sample_bool(beam_probability):
        _add_beams(sampler, ceiling, room_height=room.height, ceiling_material=material)
    elif not ceiling.is_vaulted and room.height > 2.5 and sampler.sample_bool(0.35):
        _add_soffits(sampler, scene, room, material=material)
    if room.height > 2.9 and sampler.sample_bool(0.25):
        _add_ducts(sampler, ceiling)
    return room.height + float(ceiling.profile_z.max())


def _sample_ceiling(sampler: SceneSampler, scene: Scene, room: Room) -> Ceiling:
    wall_index = sampler.sample_integer(0, 1)
    width = room.get_wall_length(wall_index)
    depth = room.get_opposite_wall_distance(wall_index)
    vault_probability = 0.5 if room.area > HALL_AREA else 0.22
    is_vaulted = min(width, depth) > MIN_VAULT_SPAN and sampler.sample_bool(vault_probability)
    profile = sampler.choose_item(list(VAULT_PROFILES.values()))
    rise = 0.0
    if is_vaulted:
        rise = min(width * sampler.sample_uniform(0.08, 0.45), MAX_CEILING_HEIGHT - room.height)
    return Ceiling(
        frame=room.create_wall_frame(scene, wall_index).create_frame(z=room.height),
        width=width,
        depth=depth,
        is_vaulted=is_vaulted,
        profile_z=profile * rise,
    )


def _add_beams(
    sampler: SceneSampler, ceiling: Ceiling, *, room_height: float, ceiling_material: Material
) -> None:
    """Add beams that follow the profile, optionally with trusses or with cross beams along y."""
    material = sampler.choose_item([ceiling_material, sampler.materials.sample_furniture_finish()])
    drop = sampler.sample_uniform(0.04, 0.1) * room_height
    thickness = sampler.sample_uniform(0.08, 0.3)
    spacing = sampler.sample_log_uniform(0.25, 1.2) * room_height
    beam_positions = np.arange(spacing / 2, ceiling.depth - thickness, spacing)
    for y in beam_positions:
        ceiling.add_strip(y=(y, y + thickness), drop=drop, material=material)
    if ceiling.is_vaulted and sampler.sample_bool(0.5):
        for y in beam_positions:
            _add_truss(ceiling, y, material)
    elif sampler.sample_bool(0.4):
        for x in np.arange(spacing / 2, ceiling.width, spacing):
            ceiling.frame.add_box(
                x=(x, x + thickness), y=(0, ceiling.depth), z=(-drop * 0.9, 0), material=material
            )


def _add_truss(ceiling: Ceiling, y: float, material: Material) -> None:
    """Add a horizontal tie beam across the vault, and posts from it up to the profile."""
    ceiling.frame.add_box(x=(0, ceiling.width), y=(y, y + 0.1), z=(-0.1, 0), material=material)
    post_stride = 3
    for index in range(post_stride, len(PROFILE_X) - 1, post_stride):
        post_frame = ceiling.frame.create_frame(x=PROFILE_X[index] * ceiling.width, y=y + 0.05)
        post_z_range = (0, ceiling.profile_z[index])
        post_frame.add_post(radius=0.04, z=post_z_range, material=material, shape="box")


def _add_soffits(sampler: SceneSampler, scene: Scene, room: Room, *, material: Material) -> None:
    """Add a lowered band of the ceiling along one wall or along all four."""
    depth = sampler.sample_uniform(0.3, 0.9)
    min_headroom = 2.25
    drop = sampler.sample_uniform(0.1, min(0.6, room.height - min_headroom))
    wall_selections: list[Sequence[int]] = [WALL_INDICES, [sampler.choose_item(WALL_INDICES)]]
    for wall_index in sampler.choose_item(wall_selections):
        room.create_wall_frame(scene, wall_index).add_box(
            x=(0, room.get_wall_length(wall_index)),
            y=(0, depth),
            z=(room.height - drop, room.height),
            material=material,
        )


def _add_ducts(sampler: SceneSampler, ceiling: Ceiling) -> None:
    """Add one to four horizontal cylinders along the ceiling's x axis."""
    for _ in range(sampler.sample_integer(1, 4)):
        y = sampler.sample_uniform(0, ceiling.depth)
        duct_frame = ceiling.frame.create_frame(y=y, z=-0.3, pitch=-math.pi / 2)  # z along the duct
        radius = sampler.sample_log_uniform(0.04, 0.28)
        material = Material(*sampler.materials.sample_neutral_color())
        duct_frame.add_post(radius, z=(0, ceiling.width), material=material)
