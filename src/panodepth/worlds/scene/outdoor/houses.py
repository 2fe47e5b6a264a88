"""The exterior of one building."""

import math
from dataclasses import dataclass

from ...sampling import SceneSampler
from ..builder import Interval, LocalFrame, Material
from ..intervals import center_interval, compute_cell_centers, expand_interval

FOUNDATION_DEPTH = 8  # meters; walls continue below z = 0, to meet sloping ground
MIN_HIGH_RISE_STORY_COUNT = 7  # a high-rise has a flat roof, and often a glass facade
# Both limits reduce the triangle count where the camera cannot resolve the detail.
MAX_DETAILED_STORY_INDEX = 7  # higher stories have one continuous window
MAX_DETAILED_DISTANCE = 45  # meters from the scene's origin; farther windows have no frames
LIT_WINDOW_MATERIAL = Material(1.0, 0.8, 0.5, emission=1.5)


@dataclass(kw_only=True)
class FacadeStyle:
    """The dimensions and materials that are common to the facades of one house."""

    story_count: int
    story_height: float
    trim_material: Material
    glass_material: Material
    bay_width: float
    """The nominal width of a bay: a vertical section of a facade with one window per story."""
    window_width_fraction: float
    """A window's width as a fraction of `bay_width`."""
    has_shutters: bool
    balcony_probability: float
    has_ledges: bool


def add_house(
    sampler: SceneSampler, frame: LocalFrame, *, width: float, depth: float, story_count: int
) -> None:
    """Add a house over x from 0 to `width` and y from -`depth` to 0. Its front faces +y."""
    materials = sampler.materials
    story_height = sampler.sample_uniform(2.8, 3.8)
    wall_material = materials.sample_facade()
    height = story_count * story_height + sampler.sample_uniform(0.3, 1)
    if sampler.sample_bool(0.3):
        trim_material = wall_material
    else:
        sample_color = sampler.choose_item(
            [materials.sample_white_color, materials.sample_neutral_color]
        )
        color = sample_color()
        trim_material = Material(*color)
    frame.add_box(
        x=(0, width), y=(-depth, 0), z=(-FOUNDATION_DEPTH, height), material=wall_material
    )

    eaves_overhang = sampler.sample_uniform(0.1, 0.7)
    roof_x = expand_interval((0, width), eaves_overhang)
    roof_y = expand_interval((-depth, 0), eaves_overhang)
    eaves_top = height + 0.2
    frame.add_box(x=roof_x, y=roof_y, z=(height, eaves_top), material=trim_material)
    is_high_rise = story_count >= MIN_HIGH_RISE_STORY_COUNT
    has_pitched_roof = not is_high_rise and sampler.sample_bool(0.65)
    if has_pitched_roof:
        roof_material = _sample_roof_material(sampler)
        ridge_z = height + depth * sampler.sample_uniform(0.15, 0.45)
        roof_shape = sampler.choose_item(["gable", "hip"])
        frame.add_box(
            x=roof_x, y=roof_y, z=(eaves_top, ridge_z), material=roof_material, shape=roof_shape
        )
        chimney_frame = frame.create_frame(x=width * sampler.sample_uniform(0.2, 0.8), y=-depth / 3)
        chimney_frame.add_post(
            radius=0.35, z=(height, ridge_z + 0.6), material=wall_material, shape="box"
        )

    style = FacadeStyle(
        story_count=story_count,
        story_height=story_height,
        trim_material=trim_material,
        glass_material=_sample_glass_material(sampler),
        bay_width=sampler.sample_uniform(2.2, 4.2),
        window_width_fraction=_sample_window_width_fraction(sampler, is_high_rise),
        has_shutters=sampler.sample_bool(0.3),
        balcony_probability=sampler.choose_item([0, 0, 0.2, 0.9]),
        has_ledges=sampler.sample_bool(0.5),
    )
    _add_facade(sampler, frame, length=width, style=style)
    side_frames = [
        frame.create_frame(y=-depth, yaw=math.pi / 2),
        frame.create_frame(x=width, yaw=-math.pi / 2),
    ]
    for side_frame in side_frames:
        _add_facade(sampler, side_frame, length=depth, style=style)


def _sample_roof_material(sampler: SceneSampler) -> Material:
    materials = sampler.materials
    sample_color = sampler.choose_item(
        [materials.sample_wood_color, materials.sample_neutral_color]
    )
    color = sample_color()
    return materials.sample_textured("bricks", color, stain_strength=0.5)._replace(tile_size=4)


def _sample_glass_material(sampler: SceneSampler) -> Material:
    color = sampler.materials.sample_color(hue=(0.5, 0.65), saturation=(0, 0.4), value=(0.08, 0.3))
    return Material(*color, specular=sampler.sample_log_uniform(0.04, 0.4))


def _sample_window_width_fraction(sampler: SceneSampler, is_high_rise: bool) -> float:
    has_glass_facade = is_high_rise and not sampler.sample_bool(0.4)
    return 0.92 if has_glass_facade else sampler.sample_uniform(0.28, 0.6)


def _add_facade(
    sampler: SceneSampler, frame: LocalFrame, *, length: float, style: FacadeStyle
) -> None:
    """Add windows, doors and trim to a wall that spans x from 0 to `length` and faces +y."""
    bay_count = max(1, round(length / style.bay_width))
    window_half_width = style.window_width_fraction * length / bay_count / 2
    storefront_half_width = 0.42 * length / bay_count
    center_x, center_y, _ = frame.transform_point(x=length / 2)
    is_detailed = math.hypot(center_x, center_y) < MAX_DETAILED_DISTANCE
    door_material = sampler.materials.sample_furniture_finish()  # also for shutters and parapets
    has_storefronts = sampler.sample_bool(0.35)

    for story_index in range(style.story_count):
        is_ground_floor = story_index == 0
        floor_z = story_index * style.story_height
        window_z_range = (floor_z + 0.95, floor_z + style.story_height * 0.78)
        if style.has_ledges and not is_ground_floor:
            ledge_z_range = (floor_z - 0.12, floor_z + 0.1)
            frame.add_box(x=(0, length), y=(0, 0.15), z=ledge_z_range, material=style.trim_material)
        if story_index > MAX_DETAILED_STORY_INDEX:
            window_x_range = (0.4, length - 0.4)
            frame.add_box(
                x=window_x_range, y=(0, 0.03), z=window_z_range, material=style.glass_material
            )
            continue
        for bay_center in compute_cell_centers((0, length), bay_count):
            if is_ground_floor and has_storefronts:
                storefront_x = center_interval(bay_center, storefront_half_width)
                _add_storefront(sampler, frame, x=storefront_x, glass_material=style.glass_material)
                continue
            is_door = is_ground_floor and sampler.sample_bool(0.3)
            is_lit = sampler.sample_bool(0.15)
            x = center_interval(bay_center, window_half_width)
            if is_door:
                z = (-0.5, 2.3)
                material = door_material
            else:
                z = window_z_range
                material = LIT_WINDOW_MATERIAL if is_lit else style.glass_material
            frame.add_box(x=x, y=(0, 0.03), z=z, material=material)
            if not is_detailed:
                continue
            _add_casing(frame, x=x, z=z, mullion_x=bay_center, material=style.trim_material)
            if style.has_shutters and not is_door:
                _add_shutters(frame, window_x_range=x, window_z_range=z, material=door_material)
            if not is_ground_floor and sampler.sample_bool(style.balcony_probability):
                _add_balcony(
                    frame,
                    x=expand_interval(x, margin=0.4),
                    floor_z=floor_z,
                    slab_material=style.trim_material,
                    parapet_material=door_material,
                )


def _add_storefront(
    sampler: SceneSampler, frame: LocalFrame, *, x: Interval, glass_material: Material
) -> None:
    """Add a display window or a poster, below a sign or an awning."""
    is_poster = sampler.sample_bool(0.4)
    display_material = sampler.materials.sample_artwork() if is_poster else glass_material
    frame.add_box(x=x, y=(0, 0.04), z=(0.3, 2.5), material=display_material)
    sign_depth = sampler.choose_item([0.1, 0.1, 1.2])
    sign_material = Material(*sampler.materials.sample_any_color())
    frame.add_box(x=x, y=(0, sign_depth), z=(2.55, 2.95), material=sign_material)


def _add_casing(
    frame: LocalFrame, *, x: Interval, z: Interval, mullion_x: float, material: Material
) -> None:
    """Add a sill, a lintel, two jambs and a mullion to the opening that spans `x` and `z`."""
    for edge_z in z:
        frame.add_box(
            x=expand_interval(x, margin=0.1),
            y=(0, 0.13),
            z=center_interval(edge_z, half_length=0.07),
            material=material,
        )
    for bar_x in x[0], mullion_x, x[1]:
        frame.add_box(
            x=center_interval(bar_x, half_length=0.04), y=(0, 0.07), z=z, material=material
        )


def _add_shutters(
    frame: LocalFrame, *, window_x_range: Interval, window_z_range: Interval, material: Material
) -> None:
    for start_x in window_x_range[0] - 0.5, window_x_range[1] + 0.05:
        frame.add_box(x=(start_x, start_x + 0.45), y=(0, 0.06), z=window_z_range, material=material)


def _add_balcony(
    frame: LocalFrame,
    *,
    x: Interval,
    floor_z: float,
    slab_material: Material,
    parapet_material: Material,
) -> None:
    slab_top = floor_z + 0.15
    frame.add_box(x=x, y=(0, 1), z=(floor_z, slab_top), material=slab_material)
    frame.add_box(x=x, y=(0.95, 1), z=(slab_top, floor_z + 1.05), material=parapet_material)
