"""The type of textured mesh assets, and their keys in NPZ files."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

MESH_TEXTURE_SIZE = 128  # pixels
NO_TEXTURE = -1  # a texture index


@dataclass(eq=False)
class MeshAsset:
    """A mesh in meters, with its base at z = 0, centered on the z axis, and facing +y."""

    name: str
    credit: str  # the author and the license
    vertices: np.ndarray  # (V, 3) float32
    faces: np.ndarray  # (F, 3) uint32
    uv: np.ndarray  # (F, 3, 2) float32
    part_indices: np.ndarray  # (F,) each face's row in `parts`
    parts: np.ndarray  # (P, 4) an sRGB color from 0 to 1, and an index in `textures` or NO_TEXTURE
    textures: np.ndarray  # (T, MESH_TEXTURE_SIZE, MESH_TEXTURE_SIZE, 3) uint8

    def compute_size(self) -> np.ndarray:
        """Return the (3,) extent of the bounding box."""
        return np.ptp(self.vertices, axis=0)


def meshes_to_arrays(meshes: list[MeshAsset]) -> dict[str, Any]:
    """Return the NPZ entries that asset packs and the cache store."""
    arrays: dict[str, Any] = {"labels": json.dumps([(mesh.name, mesh.credit) for mesh in meshes])}
    for index, mesh in enumerate(meshes):
        arrays[f"{index}.vertices"] = mesh.vertices
        arrays[f"{index}.faces"] = mesh.faces
        arrays[f"{index}.uv"] = mesh.uv
        arrays[f"{index}.face_part"] = mesh.part_indices
        arrays[f"{index}.parts"] = mesh.parts
        arrays[f"{index}.textures"] = mesh.textures
    return arrays


def arrays_to_meshes(arrays: Mapping[str, np.ndarray]) -> list[MeshAsset]:
    """Invert `meshes_to_arrays`."""
    labels = json.loads(str(arrays["labels"]))
    return [
        MeshAsset(
            name=name,
            credit=credit,
            vertices=arrays[f"{index}.vertices"],
            faces=arrays[f"{index}.faces"],
            uv=arrays[f"{index}.uv"],
            part_indices=arrays[f"{index}.face_part"],
            parts=arrays[f"{index}.parts"],
            textures=arrays[f"{index}.textures"],
        )
        for index, (name, credit) in enumerate(labels)
    ]
