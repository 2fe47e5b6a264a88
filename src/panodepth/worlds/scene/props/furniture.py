"""Furniture assembled from primitives. As in `Prop.add_part`, x and y are fractions, z meters."""

import numpy as np

from ...materials import MIRROR, PANE, SCREEN
from ...sampling import SceneSampler
from ..builder import Interval, Material
from ..intervals import compute_center
from .prop import Prop


def build_generic_prop(sampler: SceneSampler, scale: float = 1.0) -> Prop:
    """Return a single primitive, with extents of 0.3 to 1.1 meters times `scale`."""
    materials = sampler.materials
    prop = Prop(
        width=scale * sampler.sample_log_uniform(0.3, 1.1),
        depth=scale * sampler.sample_log_uniform(0.3, 1.1),
        height=scale * sampler.sample_log_uniform(0.3, 1.1),
    )
    sample_material = sampler.choose_item(
        [materials.sample_furniture_finish, materials.sample_cloth, materials.sample_artwork]
    )
    material = sample_material()
    shape = sampler.choose_item(["box", "box", "cylinder", "cushion"])
    prop.add_part(material, z=(0, prop.height), shape=shape)
    return prop


def build_table(sampler: SceneSampler) -> Prop:
    """Return a round table on a pedestal, or a rectangular one on four legs."""
    materials = sampler.materials
    table = Prop(
        width=sampler.sample_log_uniform(0.8, 2.4),
        depth=sampler.sample_uniform(0.6, 1.1),
        height=sampler.sample_uniform(0.72, 0.77),
    )
    material = materials.apply_random_gloss(materials.sample_furniture_finish(), probability=0.3)
    leg_height = table.height - sampler.sample_uniform(0.025, 0.07)
    top_z_range = (leg_height, table.height)
    is_round = sampler.sample_bool(0.25)
    if is_round:
        table.width = table.depth = sampler.sample_uniform(0.7, 1.4)
        table.add_part(material, z=top_z_range, shape="cylinder")
        pedestal_material = materials.sample_furniture_finish()
        table.add_part(
            pedestal_material, x=(0.45, 0.55), y=(0.45, 0.55), z=(0, leg_height), shape="cylinder"
        )
    else:
        top_material = PANE._replace(transmittance=0.7) if sampler.sample_bool(0.06) else material
        table.add_part(top_material, z=top_z_range)
        leg_material = sampler.choose_item([material, materials.sample_furniture_finish()])
        _add_legs(table, leg_material, height=leg_height)
    return table


def build_desk(sampler: SceneSampler) -> Prop:
    """Return a desk on two side panels, optionally with a monitor and a partition."""
    desk = Prop(
        width=sampler.sample_uniform(1.2, 2.2), depth=sampler.sample_uniform(0.6, 0.85), height=0.74
    )
    material = sampler.materials.sample_furniture_finish()
    desk.add_part(material, z=(0.7, desk.height))
    first_panel_width = sampler.choose_item([0.02, 0.3])  # the wider one is a drawer unit
    for panel_x_range in (0, first_panel_width), (0.98, 1):
        desk.add_part(material, x=panel_x_range, z=(0, 0.7))
    has_monitor = sampler.sample_bool(0.6)
    if has_monitor:
        desk.add_part(SCREEN, x=(0.35, 0.35 + 0.55 / desk.width), y=(0.2, 0.24), z=(0.84, 1.18))
        desk.add_part(SCREEN, x=(0.45, 0.55), y=(0.14, 0.2), z=(desk.height, 1))  # its stand
    if sampler.sample_bool(0.3):
        partition_height = sampler.sample_uniform(1.1, 1.6)
        desk.add_part(sampler.materials.sample_cloth(), y=(0, 0.06), z=(0, partition_height))
    return desk


def build_chair(sampler: SceneSampler) -> Prop:
    chair = Prop(width=0.45, depth=0.48, height=sampler.sample_uniform(0.8, 1.05))
    material = sampler.materials.sample_furniture_finish()
    seat_height = 0.47
    _add_legs(chair, material, height=0.42)
    chair.add_part(material, z=(0.41, seat_height))
    chair.add_part(material, y=(0, 0.08), z=(seat_height, chair.height))  # the backrest
    return chair


def build_cabinet(
    sampler: SceneSampler, *, width: float, depth: float, height: float, material: Material
) -> Prop:
    """Return a box with a grid of doors or drawers on its front. Sizes are in meters."""
    cabinet = Prop(width, depth, height)
    front_y = 1 - 0.02 / depth
    cabinet.add_part(material, y=(0, front_y), z=(0, height))
    if height < 1.3:
        drawer_count = max(1, round(height / 0.3))
        row_count = sampler.choose_item([1, 1, drawer_count])
    else:
        row_count = sampler.sample_integer(1, 2)
    column_count = max(1, round(width / 0.55))
    door_material = MIRROR if height > 1.8 and sampler.sample_bool(0.12) else material
    for door_x_range in _divide_extent(column_count, margin=0.006 / width):
        for bottom, top in _divide_extent(row_count, margin=0.008):
            door_z_range = (0.02 + bottom * (height - 0.03), top * height - 0.01)
            cabinet.add_part(door_material, x=door_x_range, y=(front_y, 1), z=door_z_range)
            handle_x = compute_center(door_x_range)
            handle_z = height * (bottom + top) / 2
            cabinet.add_part(
                SCREEN,
                x=(handle_x, handle_x + 0.09 / width),
                y=(1, 2 - front_y),
                z=(handle_z, handle_z + 0.02),
            )
    return cabinet


def build_low_cabinet(sampler: SceneSampler) -> Prop:
    return build_cabinet(
        sampler,
        width=sampler.sample_log_uniform(0.45, 2),
        depth=sampler.sample_uniform(0.35, 0.55),
        height=sampler.sample_uniform(0.45, 1.15),
        material=sampler.materials.sample_furniture_finish(),
    )


def build_shelf(sampler: SceneSampler) -> Prop:
    """Return a tall cabinet or an open bookcase."""
    width = sampler.sample_log_uniform(0.7, 3)
    height = sampler.sample_uniform(1.4, 2.25)
    material = sampler.materials.sample_furniture_finish()
    if sampler.sample_bool(0.4):
        depth = sampler.sample_uniform(0.4, 0.65)
        return build_cabinet(sampler, width=width, depth=depth, height=height, material=material)
    return _build_bookcase(sampler, width=width, height=height, material=material)


def _build_bookcase(
    sampler: SceneSampler, *, width: float, height: float, material: Material
) -> Prop:
    bookcase = Prop(width, sampler.sample_uniform(0.28, 0.5), height)
    book_color = sampler.materials.sample_neutral_color()
    book_material = sampler.materials.sample_textured("books", book_color)
    bookcase.add_part(material, y=(0, 0.04), z=(0, height))  # the back panel

    bays = _divide_extent(max(1, round(width / 0.8)))
    divider_width = 0.025 / width
    bay_starts = [start for start, _ in bays]
    for divider_x in *bay_starts, 1 - divider_width:
        bookcase.add_part(material, x=(divider_x, divider_x + divider_width), z=(0, height))

    board_spacing = sampler.sample_uniform(0.3, 0.5)
    for board_z in np.linspace(0.05, height - 0.03, round(height / board_spacing) + 1):
        bookcase.add_part(material, y=(0, 0.99), z=(board_z, board_z + 0.03))
        if board_z >= height - 0.2:
            continue
        for bay in bays:
            bookcase.add_part(
                book_material,
                x=_sample_book_interval(sampler, bay),
                y=(0.1, sampler.sample_uniform(0.6, 0.95)),
                z=(board_z, board_z + sampler.sample_uniform(0.15, 0.27)),
            )
    return bookcase


def _sample_book_interval(sampler: SceneSampler, bay: Interval) -> Interval:
    """Return a part of `bay`. Its ends are sampled wider and clipped, so many touch a divider."""
    bay_start, bay_end = bay
    first_end = sampler.sample_uniform(bay_start - 0.2, bay_end)
    second_end = sampler.sample_uniform(bay_start, bay_end + 0.2)
    start, end = sorted([first_end, second_end])
    return max(bay_start, start), min(bay_end, end)


def build_sofa(sampler: SceneSampler) -> Prop:
    sofa = Prop(
        width=sampler.sample_uniform(0.9, 2.8),
        depth=sampler.sample_uniform(0.85, 1),
        height=sampler.sample_uniform(0.75, 0.95),
    )
    cloth = sampler.materials.sample_cloth()
    sofa.add_part(cloth, x=(0.02, 0.98), y=(0.02, 0.95), z=(0, 0.3))  # the base
    seat_count = max(1, round(sofa.width / 0.8))
    for seat_x_range in _divide_extent(seat_count):  # a seat cushion and a back cushion per seat
        sofa.add_part(cloth, x=seat_x_range, y=(0.2, 1), z=(0.26, 0.47), shape="cushion")
        sofa.add_part(cloth, x=seat_x_range, y=(0, 0.33), z=(0.2, sofa.height), shape="cushion")
    armrest_width = 0.2 / sofa.width
    for armrest_x_range in (0, armrest_width), (1 - armrest_width, 1):
        sofa.add_part(cloth, x=armrest_x_range, z=(0, 0.63), shape="cushion")
    return sofa


def build_bed(sampler: SceneSampler) -> Prop:
    """Return a bed with its headboard at the back."""
    materials = sampler.materials
    bed = Prop(
        width=sampler.sample_uniform(1, 2), depth=2.1, height=sampler.sample_uniform(0.9, 1.4)
    )
    mattress_top = sampler.sample_uniform(0.48, 0.68)
    headboard_material = materials.sample_furniture_finish()
    base_cloth = materials.sample_cloth()
    mattress_cloth = materials.sample_cloth()
    pillow_cloth = materials.sample_cloth()
    blanket_cloth = materials.sample_cloth()

    bed.add_part(headboard_material, y=(0, 0.04), z=(0, bed.height))
    bed.add_part(base_cloth, x=(0.03, 0.97), y=(0.04, 0.97), z=(0, mattress_top - 0.15))
    mattress_z_range = (mattress_top - 0.35, mattress_top)
    bed.add_part(mattress_cloth, y=(0.02, 1), z=mattress_z_range, shape="cushion")
    fold_count = sampler.choose_item([0, 3, 7])
    for _ in range(fold_count):
        fold_start = sampler.sample_uniform(0.3, 0.8)
        fold_y_range = (fold_start, fold_start + sampler.sample_uniform(0.08, 0.2))
        fold_z_range = (0.2, mattress_top + sampler.sample_uniform(0.01, 0.08))
        bed.add_part(
            blanket_cloth, x=(-0.02, 1.02), y=fold_y_range, z=fold_z_range, shape="cushion"
        )
    pillow_count = round(bed.width / 0.9)
    for pillow_x_range in _divide_extent(pillow_count, margin=0.05):
        pillow_z_range = (mattress_top - 0.05, mattress_top + sampler.sample_uniform(0.12, 0.3))
        bed.add_part(
            pillow_cloth, x=pillow_x_range, y=(0.05, 0.27), z=pillow_z_range, shape="cushion"
        )
    return bed


def build_table_lamp(sampler: SceneSampler) -> Prop:
    lamp = Prop(width=0.3, depth=0.3, height=sampler.sample_uniform(0.4, 0.7))
    base_material = sampler.materials.sample_furniture_finish()
    shade_color = sampler.materials.sample_paint_color()
    shade_material = Material(*shade_color, emission=sampler.choose_item([0, 1.5]))
    base_z_range = (0, lamp.height - 0.15)
    lamp.add_part(base_material, x=(0.3, 0.7), y=(0.3, 0.7), z=base_z_range, shape="cone")
    lamp.add_part(shade_material, z=(lamp.height - 0.22, lamp.height), shape="cylinder")
    return lamp


def _add_legs(prop: Prop, material: Material, height: float) -> None:
    """Add a square leg near each corner."""
    leg_thickness = 0.045  # meters
    leg_width = leg_thickness / prop.width
    leg_depth = leg_thickness / prop.depth
    for leg_x_range in (0.03, 0.03 + leg_width), (0.97 - leg_width, 0.97):
        for leg_y_range in (0.03, 0.03 + leg_depth), (0.97 - leg_depth, 0.97):
            prop.add_part(material, x=leg_x_range, y=leg_y_range, z=(0, height))


def _divide_extent(count: int, margin: float = 0.0) -> list[Interval]:
    """Divide (0, 1) into `count` equal intervals, and shorten each by `margin` at both ends."""
    return [(index / count + margin, (index + 1) / count - margin) for index in range(count)]
