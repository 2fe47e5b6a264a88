"""A one-bounce path tracer that renders a panorama's radiance, depth and normals."""

from dataclasses import dataclass

import numpy as np

from ...sphere.rays import angles_to_rays, compute_longitudes, compute_pixel_rays
from ..assets.ground_projection import GroundProjection
from .antialiasing import antialias_edges
from .compilation import CompiledScene
from .denoise import denoise_irradiance
from .intersection import allocate_ray_buffer
from .light_sources import Lighting
from .shading import CameraRays, RenderBuffers, allocate_render_buffers, shade_pixels
from .vectors import Vector3, seed_kernel_generator

MIN_GROUND_NORMAL_Z = 0.8  # a ground projection covers slopes of up to 37°


@dataclass
class CameraPose:
    position: Vector3
    rotation: np.ndarray  # (3, 3) from the camera's frame to the world's


@dataclass
class TracedPanorama:
    radiance: np.ndarray  # (H, W, 3) linear RGB
    depth: np.ndarray  # (H, W) meters along the ray; inf for sky
    normals: np.ndarray  # (H, W, 3) in the camera's frame; NaN for sky


def trace_panorama(
    scene: CompiledScene,
    lighting: Lighting,
    pose: CameraPose,
    *,
    height: int,
    seed: int,
    eye_offset: float = 0.0,
    ground_projection: GroundProjection | None = None,
) -> TracedPanorama:
    """Render one equirectangular view.

    Args:
        scene: The geometry and materials.
        lighting: The light sources and the fog.
        pose: The camera's center and orientation.
        height: In pixels. The width is twice that.
        seed: For the sampling of bounces, reflections and shadows.
        eye_offset: For omnidirectional stereo, the meters by which the origin of each column's
            rays is moved to the left of their direction. Negative for the right eye.
        ground_projection: Replaces the albedo of the material directly below the camera.
    """
    rays = _compute_camera_rays(pose, height, eye_offset)
    buffers = allocate_render_buffers(height, 2 * height)
    ray_buffer = allocate_ray_buffer()
    seed_kernel_generator(seed)
    shade_pixels(scene.arrays, ray_buffer, lighting=lighting, rays=rays, buffers=buffers)
    irradiance = denoise_irradiance(buffers, rays.directions, lighting.ambient_color)
    radiance = buffers.albedo * irradiance + buffers.unfiltered_radiance

    distances = np.nan_to_num(buffers.depth, posinf=0)[..., None]  # zero keeps fog off the sky
    if ground_projection:
        offsets = rays.origins - pose.position + rays.directions * distances
        _apply_ground_projection(radiance, buffers, projection=ground_projection, offsets=offsets)
    transmittance = np.exp(-lighting.fog_density * distances)
    fog_color = np.array(lighting.fog_color, np.float32)
    radiance = radiance * transmittance + fog_color * (1 - transmittance)

    antialiased = radiance.copy()
    antialias_edges(
        scene.arrays, ray_buffer, rays=rays, buffers=buffers, radiance=radiance, output=antialiased
    )
    is_sky = np.isinf(buffers.depth)[..., None]
    normals = np.where(is_sky, np.nan, buffers.normals @ pose.rotation)
    return TracedPanorama(antialiased, buffers.depth, normals.astype(np.float32))


def _compute_camera_rays(pose: CameraPose, height: int, eye_offset: float) -> CameraRays:
    directions = (compute_pixel_rays(height) @ pose.rotation.T).astype(np.float32)
    left_directions = angles_to_rays(np.zeros(1), compute_longitudes(2 * height) - np.pi / 2)
    origins = pose.position + eye_offset * left_directions @ pose.rotation.T
    return CameraRays(origins, directions)


def _apply_ground_projection(
    radiance: np.ndarray,
    buffers: RenderBuffers,
    *,
    projection: GroundProjection,
    offsets: np.ndarray,
) -> None:
    """Rescale `radiance` in place by the change of albedo, which preserves light and shadows."""
    nadir_material_index = buffers.material_indices[-1, 0]
    is_ground = buffers.material_indices == nadir_material_index
    is_ground &= buffers.normals[..., 2] > MIN_GROUND_NORMAL_Z
    is_ground &= buffers.albedo.min(2) > 0
    original_albedo = buffers.albedo[is_ground]
    if len(original_albedo):
        projected_albedo = projection.compute_albedo(offsets, original_albedo.mean(0))
        radiance[is_ground] *= projected_albedo[is_ground] / original_albedo
