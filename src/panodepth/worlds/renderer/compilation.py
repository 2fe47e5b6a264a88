"""Compilation of a `Scene` into an Embree scene and the arrays that the kernels read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..assets.meshes import NO_TEXTURE, MeshAsset
from ..assets.texture_atlas import TextureAtlas
from ..assets.textures import GAMMA
from ..scene.builder import NO_TINT, Material, Scene, triangulate_shapes
from .embree import OPAQUE_MASK, TRANSPARENT_MASK, EmbreeScene
from .intersection import (
    MATERIAL_RECORD_LENGTH,
    MATERIAL_TRANSMITTANCE,
    SceneArrays,
    allocate_ray_buffer,
    fill_ray_distances,
)
from .vectors import Vector3

# Assets use pure black and white, which no real surface has, so their colors are compressed.
MIN_ASSET_ALBEDO = 0.015
ASSET_ALBEDO_SCALE = 0.85


@dataclass(frozen=True)
class CompiledScene:
    """A scene that is ready for ray tracing. It owns the Embree scene that `arrays` points to."""

    arrays: SceneArrays
    embree_scene: EmbreeScene

    def compute_ray_distances(self, origin: Vector3, directions: np.ndarray) -> np.ndarray:
        """Return the (N,) meters to the nearest surface along (N, 3) unit vectors; inf for none."""
        distances = np.empty(len(directions))
        fill_ray_distances(
            self.arrays,
            allocate_ray_buffer(),
            origin=origin,
            directions=directions.astype(float),
            distances=distances,
        )
        return distances


class SceneCompiler:
    """Compiles scenes that instance any of `meshes`, whose arrays and BVHs all scenes share."""

    def __init__(self, meshes: Sequence[MeshAsset], atlas: TextureAtlas) -> None:
        self._face_offsets: dict[MeshAsset, int] = {}
        face_count = 0
        materials: list[Material] = []
        material_indices = []
        for mesh in meshes:
            self._face_offsets[mesh] = face_count
            face_count += len(mesh.faces)
            material_indices.append(mesh.part_indices + len(materials))
            materials += _create_part_materials(mesh, atlas.mesh_texture_offsets[mesh])
        self._asset_materials = _materials_to_records(materials)
        self._asset_material_indices = np.concatenate(material_indices)
        self._asset_uv = np.concatenate([mesh.uv for mesh in meshes])
        self._texels = atlas.texels
        self._embree_scenes: dict[MeshAsset, EmbreeScene] = {}

    def compile_scene(self, scene: Scene) -> CompiledScene:
        """Geometry 0 holds the opaque shapes and 1 the transparent ones. Mesh instances follow."""
        triangles, material_indices = triangulate_shapes(scene)
        shape_materials = _materials_to_records(list(scene.material_indices))
        is_transparent = shape_materials[material_indices, MATERIAL_TRANSMITTANCE] > 0
        is_opaque = ~is_transparent

        embree_scene = EmbreeScene()
        for mask, is_selected in (OPAQUE_MASK, is_opaque), (TRANSPARENT_MASK, is_transparent):
            vertices = triangles[is_selected].reshape(-1, 3)
            faces = np.arange(len(vertices)).reshape(-1, 3)
            embree_scene.add_mesh(vertices, faces, mask)
        face_offsets = [0, is_opaque.sum()]
        normal_transforms = [np.eye(3), np.eye(3)]
        tints = [NO_TINT, NO_TINT]
        for instance in scene.mesh_instances:
            embree_scene.add_instance(self._get_embree_scene(instance.mesh), instance.transform)
            face_offsets.append(self._face_offsets[instance.mesh])
            normal_transforms.append(instance.transform[:3, :3])
            tints.append(instance.tint)
        embree_scene.commit()

        shape_material_indices = np.concatenate(
            [material_indices[is_opaque], material_indices[is_transparent]]
        )
        arrays = SceneArrays(
            embree_handle=embree_scene.handle,
            face_offsets=np.array(face_offsets),
            normal_transforms=np.array(normal_transforms),
            tints=np.array(tints),
            shape_material_indices=shape_material_indices + len(self._asset_materials),
            asset_material_indices=self._asset_material_indices,
            asset_uv=self._asset_uv,
            materials=np.concatenate([self._asset_materials, shape_materials]),
            texels=self._texels,
        )
        return CompiledScene(arrays, embree_scene)

    def _get_embree_scene(self, mesh: MeshAsset) -> EmbreeScene:
        """Build the BVH of `mesh` on first use."""
        if mesh not in self._embree_scenes:
            embree_scene = EmbreeScene()
            embree_scene.add_mesh(mesh.vertices, mesh.faces)
            embree_scene.commit()
            self._embree_scenes[mesh] = embree_scene
        return self._embree_scenes[mesh]


def _create_part_materials(mesh: MeshAsset, texture_offset: int) -> list[Material]:
    """`texture_offset` is the atlas index of the mesh's first texture."""
    materials = []
    for *color, local_index in mesh.parts.tolist():
        red, green, blue = MIN_ASSET_ALBEDO + ASSET_ALBEDO_SCALE * np.array(color) ** GAMMA
        atlas_index = NO_TEXTURE if local_index < 0 else texture_offset + int(local_index)
        materials.append(Material(red, green, blue, texture_index=atlas_index))
    return materials


def _materials_to_records(materials: list[Material]) -> np.ndarray:
    return np.array(materials, np.float32).reshape(-1, MATERIAL_RECORD_LENGTH)
