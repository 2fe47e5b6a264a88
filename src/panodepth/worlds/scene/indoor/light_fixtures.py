"""Light fixtures on a room's ceiling, and the lamps through which they illuminate it."""

import itertools
import math
from dataclasses import dataclass

from ...assets.meshes import MeshAsset
from ...materials import BULB
from ...sampling import SceneSampler
from ..builder import Lamp, LocalFrame, Material, Scene
from ..intervals import compute_cell_centers, expand_interval
from .rooms import Room

MAX_FIXTURE_COUNT = 12  # per room, approximately; bounds the number of lamps to sample
LIGHT_MARGIN = 2  # meters beyond its room within which a fixture contributes light
MIN_PENDANT_HEADROOM = 1.85  # meters between the floor and a pendant
UNLIT_BULB_MATERIAL = Material(0.7, 0.7, 0.7)
CORD_MATERIAL = Material(0.05, 0.05, 0.05)


@dataclass(kw_only=True)
class Fixture:
    """The design that all fixtures of one room have."""

    kind: str
    """One of "downlight", "panel", "dome" and "pendant"."""
    material: Material
    radius: float
    """The radius of a dome or of a pendant's globe, or half the width of a panel."""
    cord_length: float
    pendant_mesh: MeshAsset | None
    """Replaces a pendant's globe, if the room is high enough."""


def add_light_fixtures(
    sampler: SceneSampler, scene: Scene, room: Room, *, ceiling_top: float, intensity: float
) -> None:
    """Add a grid of equal fixtures.

    Args:
        sampler: The source of random choices.
        scene: The scene that contains `room`.
        room: The room to illuminate.
        ceiling_top: The z of the ceiling's highest point. A vault gets pendants only.
        intensity: The light per floor area, around 1. At 0, the fixtures are switched off.
    """
    kind = _sample_fixture_kind(sampler, room, is_vaulted=ceiling_top != room.height)
    positions = _sample_fixture_positions(sampler, room, kind)
    warmth = sampler.sample_uniform(-0.1, 0.35)
    power = intensity * room.area / len(positions) / 4
    fixture = Fixture(
        kind=kind,
        material=BULB if intensity > 0 else UNLIT_BULB_MATERIAL,
        radius=sampler.sample_uniform(0.12, 0.3),
        cord_length=sampler.sample_uniform(0.05, 0.45) * (room.height - 1.7),
        pendant_mesh=_sample_pendant_mesh(sampler),
    )
    lit_x = expand_interval(room.x, LIGHT_MARGIN)
    lit_y = expand_interval(room.y, LIGHT_MARGIN)
    for x, y in positions:
        frame = scene.create_frame(x=x, y=y, z=room.height)
        if kind == "pendant":
            drop = _add_pendant(sampler, frame, fixture, room=room, ceiling_top=ceiling_top)
            lamp_drop = drop + 0.15
        else:
            _add_flush_fixture(frame, fixture)
            lamp_drop = 0.35
        if intensity > 0:
            lamp = Lamp(
                center=frame.transform_point(z=-lamp_drop),
                half_extent=(0.3, 0.3, 0.05),
                color=(power * (1 + warmth), power, power * (1 - 1.3 * warmth)),
                direction=(0.0, 0.0, -0.8 if kind in ("downlight", "panel") else -0.3),
                bounds=(*lit_x, *lit_y),
            )
            scene.lamps.append(lamp)


def _sample_fixture_kind(sampler: SceneSampler, room: Room, is_vaulted: bool) -> str:
    flush_weights = {} if is_vaulted else {"downlight": 3, "panel": 1 + room.area / 15, "dome": 2}
    return sampler.choose_weighted_item({**flush_weights, "pendant": 3})


def _sample_fixture_positions(
    sampler: SceneSampler, room: Room, kind: str
) -> list[tuple[float, float]]:
    """Return the (x, y) of a regular grid over `room`."""
    spacing_range = (1.3, 2.4) if kind == "downlight" else (2.3, 4.5)
    min_spacing = math.sqrt(room.area / MAX_FIXTURE_COUNT)
    spacing = max(sampler.sample_uniform(*spacing_range), min_spacing)
    x_positions = compute_cell_centers(room.x, cell_count=max(1, round(room.width / spacing)))
    y_positions = compute_cell_centers(room.y, cell_count=max(1, round(room.depth / spacing)))
    return list(itertools.product(x_positions, y_positions))


def _sample_pendant_mesh(sampler: SceneSampler) -> MeshAsset | None:
    meshes = sampler.library.meshes_by_role["pendant"]
    return sampler.choose_item(meshes) if meshes and sampler.sample_bool(0.7) else None


def _add_flush_fixture(frame: LocalFrame, fixture: Fixture) -> None:
    """Add a downlight, a panel or a dome at the origin of `frame`, which is on the ceiling."""
    if fixture.kind == "downlight":
        frame.add_post(radius=0.06, z=(-0.01, 0), material=fixture.material)
    elif fixture.kind == "panel":
        y = (-fixture.radius, fixture.radius)
        frame.add_box(x=(-0.6, 0.6), y=y, z=(-0.03, 0), material=fixture.material)
    else:
        frame.add_post(fixture.radius, z=(-0.1, 0.1), material=fixture.material, shape="ball")


def _add_pendant(
    sampler: SceneSampler, frame: LocalFrame, fixture: Fixture, *, room: Room, ceiling_top: float
) -> float:
    """Add a mesh or a globe on a cord, and return how far it extends below `frame`."""
    mesh = fixture.pendant_mesh
    globe_diameter = 2 * fixture.radius
    body_height = globe_diameter if mesh is None else float(sampler.library.mesh_sizes[mesh][2])
    drop = min(fixture.cord_length + body_height, room.height - MIN_PENDANT_HEADROOM)
    if mesh is not None and drop >= body_height:
        frame.create_frame(z=-drop).add_mesh(mesh)
    else:
        body_height = globe_diameter
        globe_z_range = (-drop, globe_diameter - drop)
        frame.add_post(fixture.radius, z=globe_z_range, material=fixture.material, shape="ball")
    cord_z_range = (body_height * 0.7 - drop, ceiling_top - room.height)
    frame.add_post(radius=0.008, z=cord_z_range, material=CORD_MATERIAL)
    return drop
