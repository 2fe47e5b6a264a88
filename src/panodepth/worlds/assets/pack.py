"""Asset packs: decimated meshes and JPEG images in one NPZ file of limited size.

The keys are `format_version`, `photo.NNNNN`, `sky.NNNNN`, `texture.KIND.NNNNN`, and those of
`meshes_to_arrays`.
"""

import io
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ...errors import InputError, check_format_version
from ...io.atomic import write_atomically
from .classification import UNUSED_ROLE, classify_mesh
from .decimation import decimate_mesh
from .meshes import MESH_TEXTURE_SIZE, MeshAsset, arrays_to_meshes, meshes_to_arrays
from .texture_files import TEXTURE_KINDS

FORMAT_VERSION = 2  # version 1 has no textures
MAX_PACK_BYTES = 20_000_000
FACE_BUDGETS = (6000, 4000, 2800, 2000, 1400, 1000, 500, 200)  # per mesh; tried in this order
# By role. Small objects need fewer faces than the budget, and foliage more.
FACE_BUDGET_FACTORS = {"trinket": 0.2, "fitting": 0.5, "tree": 3.0, "bush": 2.0, "plant": 1.5}
JPEG_QUALITY = 65
VERTEX_STEPS_PER_METER = 1024
MAX_UV_MAGNITUDE = 999  # tiles; well within the range of float16


@dataclass
class AssetCollection:
    meshes: list[MeshAsset] = field(default_factory=list)
    photos: list[np.ndarray] = field(default_factory=list)
    skies: list[np.ndarray] = field(default_factory=list)
    textures: dict[str, list[np.ndarray]] = field(default_factory=dict)  # by kind


def write_pack(path: Path, assets: AssetCollection, max_bytes: int = MAX_PACK_BYTES) -> None:
    """Write `assets` with the largest face budget that fits in `max_bytes`.

    Raises:
        InputError: If even the smallest budget does not fit. Nothing is written then.
    """
    arrays: dict[str, Any] = {"format_version": FORMAT_VERSION}
    arrays |= _encode_images(assets.photos, prefix="photo")
    arrays |= _encode_images(assets.skies, prefix="sky")
    for kind, images in assets.textures.items():
        arrays |= _encode_images(images, prefix=f"texture.{kind}")
    meshes = [mesh for mesh in assets.meshes if classify_mesh(mesh) != UNUSED_ROLE]
    # The textures of a mesh are stacked vertically into one image.
    jpegs = {mesh: _encode_jpeg(mesh.textures.reshape(-1, MESH_TEXTURE_SIZE, 3)) for mesh in meshes}
    for face_budget in FACE_BUDGETS:
        encoded_meshes = []
        for mesh in meshes:
            max_face_count = face_budget * FACE_BUDGET_FACTORS.get(classify_mesh(mesh), 1)
            encoded_meshes.append(_encode_mesh(decimate_mesh(mesh, max_face_count), jpegs[mesh]))
        buffer = io.BytesIO()
        np.savez_compressed(buffer, **arrays, **meshes_to_arrays(encoded_meshes))
        content = buffer.getvalue()
        if len(content) <= max_bytes:
            with write_atomically(path) as temporary_path:
                temporary_path.write_bytes(content)
            return
    raise InputError(
        f"{path}: the assets need {len(content) / 1e6:.3g} MB and do not fit in "
        f"{max_bytes / 1e6:g} MB; omit some of them"
    )


def read_pack(path: Path) -> AssetCollection:
    """Read a pack of any version up to `FORMAT_VERSION`.

    Raises:
        InputError: If the file is missing, damaged, or of a later version.
    """
    try:
        with np.load(path) as arrays:
            check_format_version(arrays["format_version"].item(), FORMAT_VERSION, path)
            textures = {kind: _decode_images(arrays, f"texture.{kind}") for kind in TEXTURE_KINDS}
            return AssetCollection(
                meshes=[_decode_mesh(mesh) for mesh in arrays_to_meshes(arrays)],
                photos=_decode_images(arrays, prefix="photo"),
                skies=_decode_images(arrays, prefix="sky"),
                textures={kind: images for kind, images in textures.items() if images},
            )
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: missing, damaged, or not an asset pack") from error


def _encode_mesh(mesh: MeshAsset, texture_jpeg: np.ndarray) -> MeshAsset:
    """Return arrays that compress well: quantized, delta encoded, and with one row per axis."""
    vertices = np.round(mesh.vertices * VERTEX_STEPS_PER_METER) / VERTEX_STEPS_PER_METER
    face_deltas = np.diff(mesh.faces.astype(np.int32), axis=0, prepend=0)
    # Textures repeat, so each face can be shifted by whole tiles to start in the first.
    uv = (mesh.uv - np.floor(mesh.uv[:, :1])).clip(-MAX_UV_MAGNITUDE, MAX_UV_MAGNITUDE)
    uv = np.round(uv * MESH_TEXTURE_SIZE) / MESH_TEXTURE_SIZE
    return replace(
        mesh,
        vertices=vertices.T.astype(np.float16, order="C"),
        faces=face_deltas.T.astype(np.int32, order="C"),
        uv=uv.astype(np.float16),
        textures=texture_jpeg,
    )


def _decode_mesh(encoded: MeshAsset) -> MeshAsset:
    vertices = encoded.vertices.T.astype(np.float32, order="C")
    faces = encoded.faces.T.cumsum(0)
    if faces.min() < 0 or faces.max() >= len(vertices):
        raise ValueError(f"a vertex index is outside 0 to {len(vertices) - 1}")
    stacked_textures = _decode_jpeg(encoded.textures)
    return replace(
        encoded,
        vertices=vertices,
        faces=faces.astype(np.uint32),
        uv=encoded.uv.astype(np.float32),
        textures=stacked_textures.reshape(-1, MESH_TEXTURE_SIZE, MESH_TEXTURE_SIZE, 3),
    )


def _encode_images(images: list[np.ndarray], prefix: str) -> dict[str, np.ndarray]:
    return {f"{prefix}.{index:05d}": _encode_jpeg(image) for index, image in enumerate(images)}


def _decode_images(arrays: Mapping[str, np.ndarray], prefix: str) -> list[np.ndarray]:
    return [_decode_jpeg(arrays[key]) for key in sorted(arrays) if key.startswith(f"{prefix}.")]


def _encode_jpeg(image: np.ndarray) -> np.ndarray:
    """Return the file's bytes as uint8; none for an empty image."""
    buffer = io.BytesIO()
    if image.size:
        Image.fromarray(image).save(buffer, "JPEG", quality=JPEG_QUALITY, optimize=True)
    return np.frombuffer(buffer.getvalue(), np.uint8)


def _decode_jpeg(content: np.ndarray) -> np.ndarray:
    if not content.size:
        return content
    return np.asarray(Image.open(io.BytesIO(content.tobytes())))
