"""The assets that all scenes share, indexed for sampling and for ray tracing."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from ..renderer.compilation import SceneCompiler
from .classification import UNUSED_ROLE, classify_mesh
from .ground_projection import extract_clear_ground
from .meshes import MeshAsset
from .plants import generate_nature_meshes
from .texture_atlas import TextureAtlas


class AssetLibrary:
    """The given assets, together with procedural textures, plants and rocks.

    Args:
        meshes: Furniture, vehicles and other objects.
        photos: (H, W, 3) uint8 panoramas, for artwork, ground and the views through windows.
        skies: (H, W, 3) uint8 panoramas of nothing but sky, from `extract_sky`.
        photographed_textures: Images by kind, from `load_textures`.

    Attributes:
        ground_images: The unobstructed ground of those `photos` that have any.
        meshes_by_role: An empty list for a role without meshes.
        mesh_sizes: The (3,) width, depth and height of each mesh, in meters.
        atlas: All textures.
        compiler: Prepares scenes that use these assets for ray tracing.
    """

    def __init__(
        self,
        meshes: Sequence[MeshAsset] = (),
        photos: Sequence[np.ndarray] = (),
        skies: Sequence[np.ndarray] = (),
        photographed_textures: Mapping[str, list[np.ndarray]] | None = None,
    ) -> None:
        self.photos = list(photos)
        self.skies = list(skies)
        ground_images = [extract_clear_ground(photo) for photo in photos]
        self.ground_images = [image for image in ground_images if image is not None]
        self.meshes_by_role = _group_by_role(meshes)
        used_meshes = [mesh for group in self.meshes_by_role.values() for mesh in group]
        self.mesh_sizes = {mesh: mesh.compute_size() for mesh in used_meshes}
        self.atlas = TextureAtlas(photos, photographed_textures or {}, used_meshes)
        self.compiler = SceneCompiler(used_meshes, self.atlas)

    def list_credits(self) -> list[str]:
        """Return the sorted, distinct authors and licenses of the meshes that scenes can use."""
        return sorted({mesh.credit for group in self.meshes_by_role.values() for mesh in group})


def _group_by_role(meshes: Sequence[MeshAsset]) -> dict[str, list[MeshAsset]]:
    meshes_by_role = defaultdict(list)
    for mesh in meshes:
        role = classify_mesh(mesh)
        if role != UNUSED_ROLE and len(mesh.faces):
            meshes_by_role[role].append(mesh)
    for role, nature_meshes in generate_nature_meshes().items():
        meshes_by_role[role].extend(nature_meshes)
    return meshes_by_role
