"""Textured meshes as binary glTF."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

MAX_TEXTURE_SIZE = 4096  # pixels; the limit of many mobile GPUs
# In glTF, y is up and the camera looks along -z.
TO_GLTF_AXES = np.array([[0, -1, 0], [0, 0, 1], [-1, 0, 0]], np.float32)


def write_glb(
    path: Path,
    points: np.ndarray,
    normals: np.ndarray,
    uv_coordinates: np.ndarray,
    faces: np.ndarray,
    texture: np.ndarray,
) -> None:
    """Write a triangle mesh with an unlit texture.

    Args:
        path: The file to write.
        points: (N, 3) vertex positions in meters, with z up.
        normals: (N, 3) unit vertex normals.
        uv_coordinates: (N, 2) texture coordinates from 0 to 1, with the origin at the top left.
        faces: (F, 3) vertex indices.
        texture: (H, W, 3) uint8, which is downscaled to at most `MAX_TEXTURE_SIZE`.
    """
    import trimesh  # imported here to keep start-up fast

    material = trimesh.visual.material.PBRMaterial(
        baseColorTexture=_create_texture_image(texture), metallicFactor=0.0, roughnessFactor=1.0
    )
    bottom_left_uv = uv_coordinates * (1, -1) + (0, 1)  # trimesh's convention
    mesh = trimesh.Trimesh(
        vertices=points @ TO_GLTF_AXES.T,
        faces=faces,
        vertex_normals=normals @ TO_GLTF_AXES.T,
        visual=trimesh.visual.TextureVisuals(bottom_left_uv, material),
        process=False,
    )
    path.write_bytes(trimesh.exchange.gltf.export_glb(mesh, tree_postprocessor=_make_unlit))


def _create_texture_image(texture: np.ndarray) -> Image.Image:
    scale = MAX_TEXTURE_SIZE / max(texture.shape)
    if scale < 1:
        texture = cv2.resize(texture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    image = Image.fromarray(texture)
    image.format = "JPEG"  # Otherwise, trimesh stores it as a PNG.
    return image


def _make_unlit(tree: dict[str, Any]) -> None:
    """Disable shading, because the texture already includes the scene's lighting."""
    tree["materials"][0]["extensions"] = {"KHR_materials_unlit": {}}
    tree["extensionsUsed"] = ["KHR_materials_unlit"]
