"""Windows, their curtains and the daylight that they admit, in a wall's frame."""

import numpy as np

from ...materials import PANE
from ...sampling import SceneSampler
from ..builder import Interval, Lamp, LocalFrame, Material
from ..intervals import center_interval, compute_center, compute_length, expand_interval
from ..primitives import triangulate_grid
from .rooms import HALF_WALL_THICKNESS, Opening, Room
from .style import InteriorStyle
from .trim import add_border

DAYLIGHT_MARGIN = 3  # meters beyond its room within which a window contributes light
MIN_DAYLIGHT_POWER = 1e-3  # keeps the lamp's sampling weight positive at night
CURTAIN_VERTEX_SPACING = 0.025  # meters; six vertices per fold


def add_window(
    sampler: SceneSampler,
    wall_frame: LocalFrame,
    opening: Opening,
    *,
    glass_y: float,
    reveal_material: Material,
    style: InteriorStyle,
) -> None:
    """Add a pane, recessed to the negative `glass_y`, and optionally a casing and a blind."""
    sill_z, head_z = opening.z
    add_border(
        wall_frame,
        x=expand_interval(opening.x, margin=0.1),
        y=(glass_y, 0),
        z=(sill_z - 0.07, head_z + 0.1),
        bar_width=0.1,
        material=reveal_material,
    )
    wall_frame.add_box(x=opening.x, y=(glass_y, glass_y + 0.01), z=opening.z, material=PANE)
    sash_y_range = (glass_y, glass_y + 0.04)
    _add_sash(sampler, wall_frame, opening, y=sash_y_range, material=style.trim_material)
    if sampler.sample_bool(0.5):
        casing_width = 0.07
        add_border(
            wall_frame,
            x=expand_interval(opening.x, casing_width),
            y=(HALF_WALL_THICKNESS, HALF_WALL_THICKNESS + 0.025),
            z=expand_interval(opening.z, casing_width),
            bar_width=casing_width,
            material=style.trim_material,
        )
    if sampler.sample_bool(0.2):
        blind_color = sampler.materials.sample_white_color()
        slats = sampler.materials.sample_textured("planks", blind_color)
        blind_material = slats._replace(tile_size=0.8, emission=0.6 * style.daylight_intensity)
        blind_z_range = (sampler.sample_uniform(sill_z, head_z), head_z)
        wall_frame.add_box(x=opening.x, y=(0, 0.01), z=blind_z_range, material=blind_material)


def _add_sash(
    sampler: SceneSampler,
    wall_frame: LocalFrame,
    opening: Opening,
    *,
    y: Interval,
    material: Material,
) -> None:
    """Add a border around the glass, and bars that divide it into a grid of panes."""
    add_border(wall_frame, x=opening.x, y=y, z=opening.z, bar_width=0.05, material=material)
    width = compute_length(opening.x)
    pane_width = sampler.sample_log_uniform(0.35, 1.5) * max(1, width / 2)
    pane_aspect_ratio = 1.4  # height over width
    column_count = round(width / pane_width)
    row_count = round(compute_length(opening.z) / pane_width / pane_aspect_ratio)
    for bar_center in np.linspace(*opening.x, column_count + 1)[1:-1]:
        bar_x = center_interval(bar_center, half_length=0.02)
        wall_frame.add_box(x=bar_x, y=y, z=opening.z, material=material)
    for bar_center in np.linspace(*opening.z, row_count + 1)[1:-1]:
        bar_z = center_interval(bar_center, half_length=0.015)
        wall_frame.add_box(x=opening.x, y=y, z=bar_z, material=material)


def add_daylight(wall_frame: LocalFrame, opening: Opening, *, room: Room, intensity: float) -> None:
    """Add a bluish lamp that covers the window and points into `room`, slightly downward."""
    width = compute_length(opening.x)
    height = compute_length(opening.z)
    normal_x, normal_y, _ = wall_frame.matrix[:3, 1].tolist()  # the wall's +y, in the scene's frame
    power = intensity * width * height + MIN_DAYLIGHT_POWER
    lit_x = expand_interval(room.x, DAYLIGHT_MARGIN)
    lit_y = expand_interval(room.y, DAYLIGHT_MARGIN)
    lamp = Lamp(
        center=wall_frame.transform_point(
            x=compute_center(opening.x), y=HALF_WALL_THICKNESS + 0.02, z=compute_center(opening.z)
        ),
        half_extent=(abs(normal_y) * width / 2, abs(normal_x) * width / 2, height / 2),
        color=(0.9 * power, power, 1.12 * power),
        direction=(0.95 * normal_x, 0.95 * normal_y, -0.2),
        bounds=(*lit_x, *lit_y),
    )
    wall_frame.scene.lamps.append(lamp)


def add_curtains(
    sampler: SceneSampler,
    wall_frame: LocalFrame,
    opening: Opening,
    *,
    ceiling_height: float,
    material: Material,
) -> None:
    """Add a folded curtain on each side of a window. Slight emission imitates translucency."""
    rod_start, rod_end = expand_interval(opening.x, margin=0.2)
    rod_z = min(ceiling_height, opening.z[1] + 0.25)
    curtain_width = (rod_end - rod_start) * sampler.sample_uniform(0.15, 0.5)
    for start_x in rod_start, rod_end - curtain_width:
        vertex_x = np.arange(start_x, start_x + curtain_width, CURTAIN_VERTEX_SPACING)
        x, z = np.meshgrid(vertex_x, [0.04, rod_z])
        fold_phase = x * 42 + 2 * np.sin(x * 9)  # modulated, for folds of unequal width
        y = HALF_WALL_THICKNESS + 0.11 + 0.04 * np.sin(fold_phase)
        triangles = triangulate_grid(np.dstack([x, y, z]))
        wall_frame.add_triangles(triangles, material._replace(emission=0.05))
