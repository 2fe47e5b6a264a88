"""Conversion of the network's output to maps that are aligned with the input image."""

from typing import NamedTuple

import cv2
import numpy as np

from ..geometry.depth_panorama import DepthPanorama
from ..runtime.backend import NetworkOutput
from ..sphere.rays import get_cached_pixel_rays
from ..sphere.warp import EquirectangularWarp
from ..sphere.window import FULL_SPHERE
from .depth_filters import sharpen_depth_edges, smooth_pole_rows
from .preprocessing import PanoramaInput
from .upsampling import EDGE_THRESHOLD, GuidedUpsampler

# A bilinear sample spans an edge if its log depth differs from the nearest pixel's by over this.
MAX_INTERPOLATION_DIFFERENCE = EDGE_THRESHOLD / 4
CHUNK_SIZE = 1 << 17  # array elements that fit in the processor's cache


class _CoarseMaps(NamedTuple):
    """Filtered maps at the network's angular resolution."""

    log_depth: np.ndarray  # finite, and meaningless where `sky_mask` is true
    sky_mask: np.ndarray
    normals: np.ndarray | None
    confidence: np.ndarray | None


def postprocess_output(
    output: NetworkOutput, rotation: np.ndarray | None, panorama_input: PanoramaInput
) -> DepthPanorama:
    """Filter `output`, resample it into the input's frame and window, and upsample it.

    Args:
        output: The network's maps, which are modified in place.
        rotation: (3, 3) from the input's frame to that of `output`, or None if they are the same.
        panorama_input: The image from which `output` was predicted.

    Returns:
        Maps of the input's size, with the identity pose. At masked pixels, depth and normals are
        NaN and confidence is 0.
    """
    maps = _filter_output(output)
    if rotation is not None:
        maps = _warp_to_input(maps, rotation, panorama_input)
    elif panorama_input.window != FULL_SPHERE:
        maps = _warp_to_input(maps, np.eye(3), panorama_input)
    panorama = _upsample_maps(maps, panorama_input)
    if panorama_input.valid_mask is not None:
        _clear_pixels(panorama, ~panorama_input.valid_mask)
    return panorama


def _filter_output(output: NetworkOutput) -> _CoarseMaps:
    log_depth = output.log_depth
    sky_mask = np.zeros(log_depth.shape, bool) if output.sky is None else output.sky > 0
    smooth_pole_rows(log_depth, sky_mask)
    if output.normals is not None:
        rays = get_cached_pixel_rays(len(log_depth))
        incidence_cosines = -np.einsum("ijk,ijk->ij", output.normals, rays)
        log_depth = sharpen_depth_edges(log_depth, incidence_cosines)
        np.negative(rays, out=output.normals, where=sky_mask[..., None])
    return _CoarseMaps(log_depth, sky_mask, normals=output.normals, confidence=output.confidence)


def _warp_to_input(
    maps: _CoarseMaps, rotation: np.ndarray, panorama_input: PanoramaInput
) -> _CoarseMaps:
    """Resample at the pixels of `coarse_rgb`: bilinearly, but from the nearest pixel at edges."""
    input_rays = panorama_input.window.rays(*panorama_input.coarse_rgb.shape[:2])
    warp = EquirectangularWarp(input_rays @ rotation.T.astype(np.float32), maps.log_depth.shape)
    sky = maps.sky_mask.astype(np.float32)
    difference = np.abs(warp(maps.log_depth) - warp(maps.log_depth, cv2.INTER_NEAREST))
    use_nearest = (difference > MAX_INTERPOLATION_DIFFERENCE) | (warp(sky) > 0)

    def warp_map(values: np.ndarray) -> np.ndarray:
        warped = warp(values)
        warped[use_nearest] = warp(values, cv2.INTER_NEAREST)[use_nearest]
        return warped

    return _CoarseMaps(
        log_depth=warp_map(maps.log_depth),
        sky_mask=warp(sky, cv2.INTER_NEAREST) > 0,
        normals=None if maps.normals is None else cv2.transform(warp_map(maps.normals), rotation.T),
        confidence=None if maps.confidence is None else warp_map(maps.confidence),
    )


def _upsample_maps(maps: _CoarseMaps, panorama_input: PanoramaInput) -> DepthPanorama:
    upsampler = GuidedUpsampler(
        maps.log_depth,
        maps.sky_mask,
        coarse_rgb=panorama_input.coarse_rgb,
        rgb=panorama_input.rgb,
        window=panorama_input.window,
    )
    # Infinity cannot be interpolated, so the sky is set afterward.
    depth = upsampler.upsample_map(np.exp(maps.log_depth))
    if maps.sky_mask.any():
        np.putmask(depth, upsampler.upsample_sky_mask(), np.inf)
    normals = None
    if maps.normals is not None:
        normals = upsampler.upsample_map(maps.normals)
        _normalize_in_place(normals)
    confidence = None
    if maps.confidence is not None:
        confidence = upsampler.upsample_map(maps.confidence)
        np.clip(confidence, 0, 1, out=confidence)
    return DepthPanorama(
        rgb=panorama_input.rgb,
        depth=depth,
        normals=normals,
        confidence=confidence,
        window=panorama_input.window,
    )


def _clear_pixels(panorama: DepthPanorama, mask: np.ndarray) -> None:
    panorama.depth[mask] = np.nan
    if panorama.normals is not None:
        panorama.normals[mask] = np.nan
    if panorama.confidence is not None:
        panorama.confidence[mask] = 0


def _normalize_in_place(normals: np.ndarray) -> None:
    """A faster `normalize_vectors` for large (H, W, 3) maps without zero vectors."""
    chunk_count = min(len(normals), max(1, normals.size // CHUNK_SIZE))
    for chunk in np.array_split(normals, chunk_count):
        # The sum is repeated in all three channels, which is faster than broadcasting it.
        squared_lengths = cv2.transform(chunk * chunk, np.ones((3, 3), np.float32))
        chunk /= np.sqrt(squared_lengths, out=squared_lengths)
