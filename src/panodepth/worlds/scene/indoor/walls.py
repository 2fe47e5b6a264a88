"""The four walls of a room, with their moldings and the contents of their openings."""

from dataclasses import dataclass
from typing import NamedTuple

from ...sampling import SceneSampler
from ..builder import Interval, LocalFrame, Material, Scene
from ..intervals import compute_length
from .doors import add_door
from .rooms import DOOR_KINDS, HALF_WALL_THICKNESS, WALL_INDICES, Opening, Room
from .style import InteriorStyle
from .windows import add_curtains, add_daylight, add_window

LINTEL_OVERLAP = 1e-3  # meters into the opening, so that no ray passes between lintel and arch


class Molding(NamedTuple):
    """A horizontal strip on the solid parts of a wall, such as a baseboard."""

    z: Interval
    thickness: float
    material: Material


@dataclass(kw_only=True)
class Wall:
    """One wall under construction."""

    room: Room
    frame: LocalFrame
    height: float
    material: Material
    moldings: list[Molding]
    curtain_material: Material | None


def add_walls(
    sampler: SceneSampler, scene: Scene, room: Room, *, style: InteriorStyle, height: float
) -> None:
    """Add the walls of `room`, from the floor to `height`, which must exceed its ceiling's."""
    materials = sampler.materials
    room_material = style.wall_material if sampler.sample_bool(0.65) else materials.sample_wall()
    moldings = _sample_moldings(sampler, room, style)
    curtain_material = materials.sample_cloth() if sampler.sample_bool(0.35) else None
    for wall_index in WALL_INDICES:
        is_accent_wall = sampler.sample_bool(0.07)
        wall = Wall(
            room=room,
            frame=room.create_wall_frame(scene, wall_index),
            height=height,
            material=materials.sample_wall() if is_accent_wall else room_material,
            moldings=moldings,
            curtain_material=curtain_material,
        )
        solid_start = 0.0
        for opening in sorted(room.openings[wall_index], key=lambda opening: opening.x):
            _add_solid_section(wall, x=(solid_start, opening.x[0]))
            _add_opening_section(sampler, wall, opening, style=style)
            solid_start = opening.x[1]
        _add_solid_section(wall, x=(solid_start, room.get_wall_length(wall_index)))


def _sample_moldings(sampler: SceneSampler, room: Room, style: InteriorStyle) -> list[Molding]:
    """Return a baseboard, and optionally a crown molding and a wainscot."""
    baseboard_z_range = (0.0, style.baseboard_height)
    moldings = [Molding(baseboard_z_range, thickness=0.015, material=style.trim_material)]
    if sampler.sample_bool(0.2):
        crown_z_range = (room.height - sampler.sample_uniform(0.05, 0.15), room.height)
        moldings.append(Molding(crown_z_range, thickness=0.06, material=style.trim_material))
    if sampler.sample_bool(0.1):
        wainscot_z_range = (0.0, sampler.sample_uniform(0.8, 1.4))
        wainscot_material = sampler.materials.sample_wall()
        moldings.append(Molding(wainscot_z_range, thickness=0.01, material=wainscot_material))
    return moldings


def _add_solid_section(wall: Wall, x: Interval) -> None:
    wall.frame.add_box(x=x, y=(0, HALF_WALL_THICKNESS), z=(0, wall.height), material=wall.material)
    for molding in wall.moldings:
        y = (HALF_WALL_THICKNESS, HALF_WALL_THICKNESS + molding.thickness)
        wall.frame.add_box(x=x, y=y, z=molding.z, material=molding.material)


def _add_opening_section(
    sampler: SceneSampler, wall: Wall, opening: Opening, *, style: InteriorStyle
) -> None:
    """Add the window, arch or door of `opening`, and the parts of the wall below and above it."""
    bottom, top = opening.z
    wall_y_range = (0.0, HALF_WALL_THICKNESS)
    if opening.kind == "window":
        glass_y = -sampler.sample_uniform(0.05, 0.3)
        wall_y_range = (glass_y, HALF_WALL_THICKNESS)
        add_window(
            sampler,
            wall.frame,
            opening,
            glass_y=glass_y,
            reveal_material=wall.material,
            style=style,
        )
        add_daylight(wall.frame, opening, room=wall.room, intensity=style.daylight_intensity)
        if wall.curtain_material is not None:
            add_curtains(
                sampler,
                wall.frame,
                opening,
                ceiling_height=wall.room.height,
                material=wall.curtain_material,
            )
    elif opening.kind == "arch":
        radius = compute_length(opening.x) / 2
        arch_z_range = (max(1.6, top - radius), top)
        wall.frame.add_box(
            x=opening.x, y=wall_y_range, z=arch_z_range, material=wall.material, shape="arch"
        )
    elif opening.kind in DOOR_KINDS:
        add_door(sampler, wall.frame, opening, style=style)

    for z in (0, bottom), (top - LINTEL_OVERLAP, wall.height):
        if compute_length(z) > 0:
            wall.frame.add_box(x=opening.x, y=wall_y_range, z=z, material=wall.material)
