"""The directories, or the pack, that supply the meshes, panoramas and textures of scenes."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ...errors import InputError
from ...io.hashing import (
    FULL_DIGEST_LENGTH,
    compute_combined_digest,
    compute_digest,
    compute_file_digest,
)
from ...io.image import find_image_files, read_full_panorama
from .mesh_files import find_mesh_files, load_meshes
from .pack import AssetCollection, read_pack
from .skies import extract_sky
from .texture_files import find_texture_files, load_textures

logger = logging.getLogger(__name__)

PANORAMA_SIZE = (1024, 512)  # width and height
DIGEST_LENGTH = 16  # hexadecimal digits, as stored in manifests


@dataclass(frozen=True)
class AssetSources:
    """Paths of external assets. Scenes use procedural ones for any that is None."""

    assets: Path | None = None  # a directory of Sweet Home 3D libraries, OBJ and glTF files
    skies: Path | None = None  # a directory of outdoor panoramas
    photos: Path | None = None  # a directory of any panoramas, for textures and window views
    pack: Path | None = None  # all the others in one file, from `write_pack`
    textures: Path | None = None  # a directory of photographed surfaces, in subdirectories by kind

    def to_absolute(self) -> AssetSources:
        """Return absolute `Path`s, for workers that have another working directory."""

        def make_absolute(path: Path | None) -> Path | None:
            return None if path is None else Path(path).absolute()

        return AssetSources(
            assets=make_absolute(self.assets),
            skies=make_absolute(self.skies),
            photos=make_absolute(self.photos),
            pack=make_absolute(self.pack),
            textures=make_absolute(self.textures),
        )

    def compute_digests(self) -> dict[str, str | None]:
        """Return a digest of each source's content, or None, under its key in the manifest.

        Raises:
            InputError: If a directory holds no file of the expected type.
            OSError: If a file cannot be read.
        """
        return {
            "assets": _compute_directory_digest(self.assets, find_mesh_files, "assets"),
            "skies": _compute_directory_digest(self.skies, find_image_files, "skies"),
            "photos": _compute_directory_digest(self.photos, find_image_files, "photos"),
            "pack": _compute_pack_digest(self.pack),
            "textures": _compute_textures_digest(self.textures),
        }

    def load_assets(self) -> AssetCollection:
        """Return the contents of the pack, followed by those of the directories."""
        collection = read_pack(self.pack) if self.pack else AssetCollection()
        if self.assets:
            collection.meshes += load_meshes(self.assets)
        if self.photos:
            collection.photos += _load_panoramas(self.photos)
        if self.skies:
            skies = [extract_sky(panorama) for panorama in _load_panoramas(self.skies)]
            collection.skies += [sky for sky in skies if sky is not None]
        if self.textures:
            for kind, images in load_textures(self.textures).items():
                collection.textures.setdefault(kind, []).extend(images)
        return collection


def _compute_directory_digest(
    directory: Path | None, find_files: Callable[[Path], list[Path]], description: str
) -> str | None:
    if directory is None:
        return None
    paths = find_files(directory)
    if not paths:
        raise InputError(f"{directory}: no {description} found there")
    return compute_combined_digest(paths, length=DIGEST_LENGTH)


def _compute_pack_digest(path: Path | None) -> str | None:
    return None if path is None else compute_combined_digest([path], length=DIGEST_LENGTH)


def _compute_textures_digest(directory: Path | None) -> str | None:
    if directory is None:
        return None
    content = b""
    for kind, paths in find_texture_files(directory).items():
        content += kind.encode()  # The same file renders differently as another kind.
        for path in paths:
            content += bytes.fromhex(compute_file_digest(path, length=FULL_DIGEST_LENGTH))
    return compute_digest(content, length=DIGEST_LENGTH)


def _load_panoramas(directory: Path) -> Iterator[np.ndarray]:
    """An unreadable file is logged and skipped."""
    for path in find_image_files(directory):
        try:
            yield cv2.resize(read_full_panorama(path), PANORAMA_SIZE, interpolation=cv2.INTER_AREA)
        except InputError as error:
            logger.warning("%s; skipped", error)
