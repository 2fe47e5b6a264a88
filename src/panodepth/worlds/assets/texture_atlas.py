"""All textures of an asset library in one array, which materials refer to by index."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from .meshes import MeshAsset
from .procedural_textures import generate_procedural_textures
from .textures import (
    GAMMA_TO_LINEAR,
    build_mipmap,
    extract_ground_texture,
    extract_perspective_view,
    is_uniform_texture,
)

# Linear. Tinting divides by a texture's mean color, and a photograph may have a black channel.
MIN_MEAN_COLOR = 1e-5
ARTWORK_YAWS = (0, 2)  # radians; each panorama provides one framed image in each direction


class TextureAtlas:
    """Procedural, extracted and photographed textures, followed by those of the meshes.

    Attributes:
        generated_indices: By kind, the textures that are procedural or extracted from `photos`.
        photographed_indices: By kind, the textures from `photographed_textures`.
        mean_colors: The (3,) mean linear RGB of each texture in those two groups.
        mesh_texture_offsets: The index of each mesh's first texture.
        texels: (T, N, 3) uint8; one mipmap for each texture.
    """

    def __init__(
        self,
        photos: Sequence[np.ndarray],
        photographed_textures: Mapping[str, list[np.ndarray]],
        meshes: Sequence[MeshAsset],
    ) -> None:
        images: list[np.ndarray] = []

        def append_images(new_images: Iterable[np.ndarray]) -> range:
            start = len(images)
            images.extend(new_images)
            return range(start, len(images))

        generated_textures = generate_procedural_textures() | _extract_textures(photos)
        self.generated_indices = {
            kind: append_images(textures) for kind, textures in generated_textures.items()
        }
        self.photographed_indices = {
            kind: append_images(textures) for kind, textures in photographed_textures.items()
        }
        self.mean_colors = [_compute_mean_color(image) for image in images]
        self.mesh_texture_offsets = {mesh: append_images(mesh.textures).start for mesh in meshes}
        self.texels = np.array([build_mipmap(image) for image in images])


def _extract_textures(photos: Sequence[np.ndarray]) -> dict[str, list[np.ndarray]]:
    ground_textures = [extract_ground_texture(photo) for photo in photos]
    return {
        "ground": [texture for texture in ground_textures if is_uniform_texture(texture)],
        "artwork": [
            extract_perspective_view(photo, yaw=yaw, pitch=0.1, tan_half_fov=0.6)
            for photo in photos
            for yaw in ARTWORK_YAWS
        ],
    }


def _compute_mean_color(image: np.ndarray) -> np.ndarray:
    return GAMMA_TO_LINEAR[image[::4, ::4]].mean((0, 1)).clip(min=MIN_MEAN_COLOR)
