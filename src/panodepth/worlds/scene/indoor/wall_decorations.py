"""Objects mounted on walls. Each function adds nothing if its sampled position is not free."""

from ...materials import MIRROR, SCREEN
from ...sampling import SceneSampler
from ..builder import Interval, Material
from ..intervals import compute_center
from ..props import Prop, sample_prop
from .clutter import add_tabletop_clutter
from .placement import PropPlacer, WallSlot
from .rooms import HALF_WALL_THICKNESS
from .trim import add_border

PANEL_THICKNESS = 0.02  # meters; applies to a mirror, a picture, a screen or a bulletin board
PANEL_BORDER_THICKNESS = 0.035  # meters
PAPER_WIDTH = 0.21  # meters; A4
PAPER_HEIGHT = 0.3  # meters
DECORATION_WEIGHTS = {
    "artwork": 8,
    "screen": 1,
    "mirror": 1,
    "bulletin_board": 1,
    "mounted_prop": 3,
    "shelf": 1,
}


def add_large_mirror(placer: PropPlacer) -> None:
    """Add a mirror as above a washbasin, or one as tall as a door."""
    sampler = placer.sampler
    tall_bottom = sampler.sample_uniform(0.05, 0.4)
    washbasin_bottom = sampler.sample_uniform(0.9, 1.15)
    bottom = sampler.choose_item([tall_bottom, washbasin_bottom])
    top = min(sampler.sample_uniform(1.85, 2.4), placer.room.height - 0.05)
    width = sampler.sample_log_uniform(0.5, 2.2)
    z = (bottom, top)
    slot = _reserve_wall_slot(placer, width, z)
    if slot is None:
        return
    _add_panel(slot, z, MIRROR)
    if sampler.sample_bool(0.6):
        bar_width = sampler.sample_log_uniform(0.01, 0.08)
        border_material = sampler.materials.sample_furniture_finish()
        _add_panel_border(slot, z, bar_width=bar_width, material=border_material)


def add_wall_decoration(placer: PropPlacer) -> None:
    """Add one object of `DECORATION_WEIGHTS`."""
    sampler = placer.sampler
    kind = sampler.choose_weighted_item(DECORATION_WEIGHTS)
    if kind == "mounted_prop":
        _add_mounted_prop(placer)
        return
    width = sampler.sample_log_uniform(0.3, 1.4)
    if kind == "bulletin_board":
        width *= 2
    height = min(1.3, width * sampler.sample_log_uniform(0.55, 1.4))
    center_z = sampler.sample_uniform(1.35, 1.75)
    z = _compute_z_interval(center_z, height)
    slot = _reserve_wall_slot(placer, width, z)
    if slot is None:
        return
    if kind == "shelf":
        _add_shelf(sampler, slot, width=width, top_z=center_z)
    else:
        _add_framed_panel(sampler, slot, z=z, kind=kind)


def _compute_z_interval(center_z: float, height: float) -> Interval:
    """Return the interval around `center_z`, with its bottom clipped to stay above the floor."""
    return max(0.1, center_z - height / 2), center_z + height / 2


def _reserve_wall_slot(placer: PropPlacer, width: float, z: Interval) -> WallSlot | None:
    slot = placer.sample_wall_slot(width, z)
    if slot is not None:
        placer.reserve_wall(slot.wall_index, slot.x)
    return slot


def _add_mounted_prop(placer: PropPlacer) -> None:
    """Add a prop such as a radiator, a clock or a wall cabinet."""
    prop = sample_prop(placer.sampler, "fitting")
    center_z = placer.sampler.sample_uniform(0.6, 2)
    z = _compute_z_interval(center_z, prop.height)
    slot = _reserve_wall_slot(placer, prop.width, z)
    if slot is not None:
        frame = slot.wall_frame.create_frame(
            x=compute_center(slot.x), y=HALF_WALL_THICKNESS + prop.depth / 2, z=z[0]
        )
        prop.add_to_scene(frame)


def _add_shelf(sampler: SceneSampler, slot: WallSlot, *, width: float, top_z: float) -> None:
    """Add a board with small props on it."""
    material = sampler.materials.sample_furniture_finish()
    slot.wall_frame.add_box(x=slot.x, y=(0, 0.32), z=(top_z - 0.03, top_z), material=material)
    usable_area = Prop(width=width, depth=0.2, height=top_z)
    frame = slot.wall_frame.create_frame(x=compute_center(slot.x), y=0.2)
    add_tabletop_clutter(sampler, usable_area, frame)


def _add_framed_panel(sampler: SceneSampler, slot: WallSlot, *, z: Interval, kind: str) -> None:
    """Add an "artwork", a "screen", a "mirror" or a "bulletin_board"."""
    materials = sampler.materials
    plain_materials = {
        "screen": SCREEN,
        "mirror": MIRROR,
        "bulletin_board": Material(*materials.sample_white_color()),
    }
    panel_material = materials.sample_artwork() if kind == "artwork" else plain_materials[kind]
    border_material = materials.sample_furniture_finish()
    bar_width = sampler.sample_log_uniform(0.015, 0.09)
    _add_panel(slot, z, panel_material)
    _add_panel_border(slot, z, bar_width=bar_width, material=border_material)
    if kind == "bulletin_board":
        _add_pinned_papers(sampler, slot, z)


def _add_pinned_papers(sampler: SceneSampler, slot: WallSlot, board_z_range: Interval) -> None:
    for _ in range(sampler.sample_integer(2, 9)):
        paper_x = sampler.sample_uniform(slot.x[0], slot.x[1] - PAPER_WIDTH)
        paper_z = sampler.sample_uniform(board_z_range[0], board_z_range[1] - PAPER_HEIGHT)
        thickness = sampler.sample_uniform(0.021, 0.03)  # varies, so that no two are coplanar
        slot.wall_frame.add_box(
            x=(paper_x, paper_x + PAPER_WIDTH),
            y=(0, HALF_WALL_THICKNESS + thickness),
            z=(paper_z, paper_z + PAPER_HEIGHT),
            material=sampler.materials.sample_artwork(),
        )


def _add_panel(slot: WallSlot, z: Interval, material: Material) -> None:
    y = (0, HALF_WALL_THICKNESS + PANEL_THICKNESS)
    slot.wall_frame.add_box(x=slot.x, y=y, z=z, material=material)


def _add_panel_border(slot: WallSlot, z: Interval, *, bar_width: float, material: Material) -> None:
    y = (0, HALF_WALL_THICKNESS + PANEL_BORDER_THICKNESS)
    add_border(slot.wall_frame, x=slot.x, y=y, z=z, bar_width=bar_width, material=material)
