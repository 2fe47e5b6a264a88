"""Reading mesh assets from Sweet Home 3D libraries, OBJ and glTF files."""

import io
import logging
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np
import platformdirs
import trimesh

from ...io.atomic import write_atomically
from ...io.hashing import compute_file_digest
from .meshes import MESH_TEXTURE_SIZE, NO_TEXTURE, MeshAsset, arrays_to_meshes, meshes_to_arrays

logger = logging.getLogger(__name__)

MESH_SUFFIXES = {".sh3f", ".obj", ".gltf", ".glb"}
SH3F_CATALOG_NAME = "PluginFurnitureCatalog.properties"
UNKNOWN_LICENSE = "licence not stated"  # stored in manifests and packs with this spelling
CACHE_VERSION = 1
CACHE_DIGEST_LENGTH = 20
Y_UP_TO_Z_UP = np.array([[-1.0, 0, 0], [0, 0, 1], [0, 1, 0]])
MAX_TRANSPARENT_ALPHA = 64  # the renderer has no alpha test, so faces up to this are removed
MIN_EXTENT = 1e-9  # prevents a division by zero when a planar mesh is resized


class Appearance(NamedTuple):
    color: np.ndarray  # (3,) sRGB from 0 to 1
    texture: np.ndarray | None  # RGBA uint8, bottom row first
    uv: np.ndarray  # (F, 3, 2)


def find_mesh_files(directory: Path) -> list[Path]:
    """Return the sorted files with one of `MESH_SUFFIXES` under `directory`, recursively."""
    paths = directory.rglob("*")
    return sorted(path for path in paths if path.suffix.lower() in MESH_SUFFIXES and path.is_file())


def load_meshes(directory: Path) -> list[MeshAsset]:
    """Return every mesh under `directory`. An unreadable one is logged and skipped."""
    meshes = []
    for path in find_mesh_files(directory):
        try:
            if path.suffix.lower() == ".sh3f":
                meshes += _load_cached_sh3f(path)
            else:
                name = str(path.relative_to(directory).with_suffix(""))
                scene = trimesh.load_scene(path)
                meshes.append(_merge_scene(scene, name=name, credit=UNKNOWN_LICENSE))
        except Exception as error:  # Mesh parsers raise errors of every type.
            logger.warning("%s: skipped, not a readable model (%s)", path, error)
    return meshes


def _load_cached_sh3f(path: Path) -> list[MeshAsset]:
    """Parsing a library is slow, so its arrays are stored in the user's cache directory."""
    digest = compute_file_digest(path, length=CACHE_DIGEST_LENGTH)
    cache_directory = platformdirs.user_cache_path("panodepth", ensure_exists=True)
    cache_path = cache_directory / f"models-{CACHE_VERSION}-{digest}.npz"
    if cache_path.exists():
        with np.load(cache_path) as arrays:
            return arrays_to_meshes(arrays)
    meshes = list(_read_sh3f(path))
    # A cache that cannot be written, as on a full disk, must not cause the library's omission.
    with suppress(OSError), write_atomically(cache_path) as temporary_path:
        np.savez(temporary_path, **meshes_to_arrays(meshes))
    return meshes


def _read_sh3f(path: Path) -> Iterator[MeshAsset]:
    """An SH3F file is a ZIP archive of OBJ files, with a catalog of `property#id=value` lines."""
    with zipfile.ZipFile(path) as archive:
        text = archive.read(SH3F_CATALOG_NAME).decode("latin-1")
        catalog = dict(re.findall(r"^([\w#]+)=(.*?)\s*$", text, re.MULTILINE))
        license_name = catalog.get("license", UNKNOWN_LICENSE)
        entry_ids = [key.removeprefix("model#") for key in catalog if key.startswith("model#")]
        for entry_id in entry_ids:
            entry = {
                key.split("#")[0]: value
                for key, value in catalog.items()
                if key.endswith(f"#{entry_id}")
            }
            try:
                yield _read_sh3f_entry(archive, entry, license_name)
            except Exception as error:
                logger.warning("%s: skipped %s (%s)", path, entry["model"], error)


def _read_sh3f_entry(
    archive: zipfile.ZipFile, entry: dict[str, str], license_name: str
) -> MeshAsset:
    obj_path = PurePosixPath(entry["model"].lstrip("/"))
    prefix = f"{obj_path.parent}/"
    sibling_files = {
        name.removeprefix(prefix): archive.read(name)
        for name in archive.namelist()
        if name.startswith(prefix)
    }
    obj_file = io.BytesIO(archive.read(str(obj_path)))
    scene = trimesh.load_scene(obj_file, "obj", resolver=sibling_files)
    rotation_elements = entry.get("modelRotation", "1 0 0 0 1 0 0 0 1").split()
    size_in_centimeters = np.array([entry["width"], entry["depth"], entry["height"]], float)
    return _merge_scene(
        scene,
        name=f"{entry.get('category', '')}/{entry['name']}",
        credit=f"{entry.get('creator', 'unknown')}: {license_name}",
        rotation=np.array(rotation_elements, float).reshape(3, 3),
        size=size_in_centimeters / 100,
    )


def _merge_scene(
    scene: trimesh.Scene,
    *,
    name: str,
    credit: str,
    rotation: np.ndarray | None = None,
    size: np.ndarray | None = None,
) -> MeshAsset:
    """Merge the meshes of a y-up scene into one asset, with one part for each."""
    vertices: list[np.ndarray] = []
    faces = []
    uv = []
    part_indices = []
    parts: list[list[float]] = []
    textures: list[np.ndarray] = []
    vertex_count = 0
    for node in scene.graph.nodes_geometry:
        transform, geometry_name = scene.graph[node]
        mesh = scene.geometry[geometry_name]
        if not isinstance(mesh, trimesh.Trimesh):
            continue
        appearance = _read_appearance(mesh)
        is_opaque = _find_opaque_faces(appearance)
        vertices.append(trimesh.transform_points(mesh.vertices, transform))
        faces.append(mesh.faces[is_opaque] + vertex_count)
        vertex_count += len(mesh.vertices)
        uv.append(appearance.uv[is_opaque])
        part_indices.append(np.full(is_opaque.sum(), len(parts)))
        if appearance.texture is None:
            parts.append([*appearance.color, NO_TEXTURE])
        else:
            parts.append([*appearance.color, len(textures)])
            textures.append(appearance.texture[..., :3])
    normalized_vertices = _normalize_vertices(np.concatenate(vertices), rotation, size)
    return MeshAsset(
        name=name,
        credit=credit,
        vertices=normalized_vertices.astype(np.float32),
        faces=np.concatenate(faces).astype(np.uint32),
        uv=np.concatenate(uv).astype(np.float32),
        part_indices=np.concatenate(part_indices).astype(np.int32),
        parts=np.array(parts, np.float32),
        textures=np.array(textures, np.uint8).reshape(-1, MESH_TEXTURE_SIZE, MESH_TEXTURE_SIZE, 3),
    )


def _normalize_vertices(
    vertices: np.ndarray, rotation: np.ndarray | None, size: np.ndarray | None
) -> np.ndarray:
    """Convert y-up `vertices` to the frame of a `MeshAsset`. Without `size`, units are meters."""
    if rotation is None:
        rotation = np.eye(3)
    vertices = vertices @ (Y_UP_TO_Z_UP @ rotation).T
    if not np.isfinite(vertices).all():
        raise ValueError("it has a vertex that is not finite")
    minimum = vertices.min(0)
    maximum = vertices.max(0)
    center = (minimum + maximum) / 2
    vertices -= (center[0], center[1], minimum[2])
    if size is not None:
        vertices *= size / np.maximum(maximum - minimum, MIN_EXTENT)
    return vertices


def _read_appearance(mesh: Any) -> Appearance:
    material = getattr(mesh.visual, "material", None)
    # OBJ and glTF materials have different attributes.
    image = getattr(material, "image", None) or getattr(material, "baseColorTexture", None)
    vertex_uv = getattr(mesh.visual, "uv", None)
    if image is None or vertex_uv is None:
        color = (material or mesh.visual).main_color[:3] / 255
        return Appearance(color, texture=None, uv=np.zeros((len(mesh.faces), 3, 2)))
    resized = image.convert("RGBA").resize((MESH_TEXTURE_SIZE, MESH_TEXTURE_SIZE))
    texture = np.flipud(np.asarray(resized))
    return Appearance(np.ones(3), texture, uv=np.nan_to_num(vertex_uv[mesh.faces]))


def _find_opaque_faces(appearance: Appearance) -> np.ndarray:
    """Return an (F,) mask, from the texture's alpha at the center of each face."""
    if appearance.texture is None:
        return np.ones(len(appearance.uv), bool)
    center_texels = np.floor(appearance.uv.mean(1) * MESH_TEXTURE_SIZE).astype(int)
    columns, rows = (center_texels % MESH_TEXTURE_SIZE).T
    return appearance.texture[rows, columns, 3] > MAX_TRANSPARENT_ALPHA
