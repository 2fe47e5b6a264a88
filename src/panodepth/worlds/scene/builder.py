"""The description of a scene: shapes, mesh instances, lamps and candidate camera locations.

Lengths are in meters, angles in radians and colors in linear RGB. The z axis points up.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from ...sphere.rotation import rotation
from ..assets.meshes import NO_TEXTURE, MeshAsset
from ..renderer.vectors import Vector3
from .primitives import SHAPES

Interval = tuple[float, float]
"""A minimum and a maximum."""

NO_TINT = (1.0, 1.0, 1.0)


class Material(NamedTuple):
    """The kernels read these fields by position, through the `MATERIAL_*` offsets."""

    red: float  # the albedo, or a factor on the texture
    green: float
    blue: float
    texture_index: int = NO_TEXTURE  # in the `TextureAtlas`
    tile_size: float = 1.0  # the length after which the texture repeats
    specular: float = 0.0  # the reflectance at normal incidence
    roughness: float = 0.0  # the spread of reflected rays
    emission: float = 0.0  # a factor on `Lighting.emission_color`
    stain_strength: float = 0.0  # the amplitude of a second, coarse texture on the brightness
    transmittance: float = 0.0  # depth is still that of the surface itself
    stain_texture_index: int = 0  # every atlas starts with the stain textures
    stain_tile_size: float = 9.0


class Lamp(NamedTuple):
    """An invisible light source. A visible fixture is a separate shape."""

    center: Vector3
    half_extent: Vector3  # a larger lamp casts softer shadows
    color: Vector3
    direction: Vector3  # of length 1 for a cosine lobe, down to 0 for an omnidirectional lamp
    bounds: tuple[float, float, float, float]  # min x, max x, min y, max y of the area it lights


class ShapeInstance(NamedTuple):
    transform: np.ndarray  # (4, 4) from the local frame to the world's
    bounds: tuple[float, ...]  # the x, y and z intervals in the local frame, concatenated
    material_index: int


class TriangleGroup(NamedTuple):
    triangles: np.ndarray  # (F, 3, 3) in the world's frame
    material_index: int


class MeshInstance(NamedTuple):
    mesh: MeshAsset
    transform: np.ndarray  # (4, 4) from the mesh's frame to the world's
    tint: Vector3  # multiplies the albedo


@dataclass
class Scene:
    """Geometry is added through a `LocalFrame`, from `create_frame`."""

    shapes: defaultdict[str, list[ShapeInstance]] = field(default_factory=lambda: defaultdict(list))
    """By key of `SHAPES`."""
    triangle_groups: list[TriangleGroup] = field(default_factory=list)
    mesh_instances: list[MeshInstance] = field(default_factory=list)
    material_indices: dict[Material, int] = field(default_factory=dict)
    lamps: list[Lamp] = field(default_factory=list)
    camera_locations: list[Vector3] = field(default_factory=list)
    """Points on the ground, above which a camera may be positioned."""
    is_indoor: bool = False
    road_locations: set[Vector3] = field(default_factory=set)
    """The `camera_locations` that are on a road."""

    def register_material(self, material: Material) -> int:
        """Return the index of `material`, which is added if it is new."""
        return self.material_indices.setdefault(material, len(self.material_indices))

    def create_frame(self, x: float = 0, y: float = 0, z: float = 0, yaw: float = 0) -> LocalFrame:
        return LocalFrame(self, np.eye(4)).create_frame(x, y, z, yaw=yaw)

    def copy_geometry(self) -> Self:
        """Return a copy to which geometry can be added without changing this scene."""
        shapes = {name: list(instances) for name, instances in self.shapes.items()}
        return replace(
            self,
            shapes=defaultdict(list, shapes),
            triangle_groups=list(self.triangle_groups),
            mesh_instances=list(self.mesh_instances),
            material_indices=dict(self.material_indices),
        )


@dataclass
class LocalFrame:
    """A coordinate frame in which geometry is added to `scene`.

    In the frame of a wall, x is parallel to the wall and y points into the room.
    """

    scene: Scene
    matrix: np.ndarray  # (4, 4) from this frame to the world's

    def create_frame(
        self, x: float = 0, y: float = 0, z: float = 0, yaw: float = 0, pitch: float = 0
    ) -> LocalFrame:
        """Return a child frame with its origin at (x, y, z), rotated about that origin."""
        child_to_parent = np.eye(4)
        child_to_parent[:3, 3] = x, y, z
        if yaw or pitch:
            child_to_parent[:3, :3] = rotation(yaw, pitch)
        return LocalFrame(self.scene, self.matrix @ child_to_parent)

    def transform_point(self, x: float = 0, y: float = 0, z: float = 0) -> Vector3:
        """Return the world coordinates of a point in this frame."""
        world_x, world_y, world_z = (self.matrix[:3] @ (x, y, z, 1)).tolist()
        return world_x, world_y, world_z

    def add_box(
        self, x: Interval, y: Interval, z: Interval, material: Material, shape: str = "box"
    ) -> None:
        """Add one of `SHAPES`, scaled so that the intervals are its bounding box."""
        material_index = self.scene.register_material(material)
        self.scene.shapes[shape].append(ShapeInstance(self.matrix, (*x, *y, *z), material_index))

    def add_post(
        self, radius: float, z: Interval, material: Material, shape: str = "cylinder"
    ) -> None:
        """Add one of `SHAPES`, centered on this frame's z axis."""
        self.add_box(x=(-radius, radius), y=(-radius, radius), z=z, material=material, shape=shape)

    def add_triangles(self, triangles: np.ndarray, material: Material) -> None:
        """Add (F, 3, 3) `triangles`."""
        world_triangles = triangles @ self.matrix[:3, :3].T + self.matrix[:3, 3]
        material_index = self.scene.register_material(material)
        self.scene.triangle_groups.append(TriangleGroup(world_triangles, material_index))

    def add_mesh(self, mesh: MeshAsset, scale: float = 1.0, tint: Vector3 = NO_TINT) -> None:
        """Add an instance of `mesh`, which must be in the asset library, at the origin."""
        transform = self.matrix * (scale, scale, scale, 1)
        self.scene.mesh_instances.append(MeshInstance(mesh, transform, tint))


def triangulate_shapes(scene: Scene) -> tuple[np.ndarray, np.ndarray]:
    """Return all geometry but the mesh instances: (F, 3, 3) triangles and (F,) material indices."""
    triangles = [np.empty((0, 3, 3))]
    material_indices = [np.empty(0, int)]
    for group in scene.triangle_groups:
        triangles.append(group.triangles)
        material_indices.append(np.full(len(group.triangles), group.material_index))
    for name, instances in scene.shapes.items():
        transforms = np.array([instance.transform for instance in instances])  # (N, 4, 4)
        bounds = np.array([instance.bounds for instance in instances])  # (N, 6)
        minimums = bounds[:, None, 0::2]
        maximums = bounds[:, None, 1::2]
        local_vertices = minimums + SHAPES[name].reshape(-1, 3) * (maximums - minimums)  # (N, V, 3)
        rotated_vertices = local_vertices @ transforms[:, :3, :3].transpose(0, 2, 1)
        world_vertices = rotated_vertices + transforms[:, None, :3, 3]
        triangles.append(world_vertices.reshape(-1, 3, 3))
        instance_materials = np.array([instance.material_index for instance in instances])
        material_indices.append(instance_materials.repeat(len(SHAPES[name])))
    return np.concatenate(triangles, dtype=np.float32), np.concatenate(material_indices)
