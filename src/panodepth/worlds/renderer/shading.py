"""Kernels that trace one camera ray for each pixel, and at most one diffuse bounce."""

import math
from typing import NamedTuple

import numpy as np

from .embree import ALL_MASK, OPAQUE_MASK
from .intersection import (
    MATERIAL_EMISSION,
    MATERIAL_ROUGHNESS,
    MATERIAL_SPECULAR,
    MATERIAL_TRANSMITTANCE,
    NO_MATERIAL,
    WIDE_CONE_ANGLE,
    Hit,
    SceneArrays,
    cast_ray,
)
from .light_sources import (
    Lighting,
    compute_sun_irradiance,
    get_sky_radiance,
    sample_lamp_irradiance,
)
from .vectors import (
    ZERO_VECTOR,
    Vector3,
    add_scaled,
    dot,
    kernel,
    load_vector,
    multiply_vectors,
    normalize_vector,
    sample_unit_ball,
    sample_unit_interval,
    scale_vector,
    store_vector,
)

EQUATOR_BOUNCE_PROBABILITY = 0.5  # that a pixel traces a diffuse ray; denoising fills the others
BOUNCE_SPHERE_RADIUS = 0.999  # below 1, so that a bounce is never parallel to the surface
REFLECTION_CONE_ANGLE = 0.05  # radians
# The radiance of a secondary ray is clamped, which prevents fireflies: isolated bright pixels.
MAX_BOUNCE_RADIANCE = 1.3
MAX_REFLECTED_RADIANCE = 5.0
RADIANCE_EPSILON = 1e-9


class CameraRays(NamedTuple):
    """In the world's frame."""

    origins: np.ndarray  # (W, 3) one for each column; they differ only in stereo
    directions: np.ndarray  # (H, W, 3) unit vectors


class RenderBuffers(NamedTuple):
    """The float32 outputs of `shade_pixels`."""

    depth: np.ndarray  # (H, W)
    normals: np.ndarray  # (H, W, 3) in the world's frame
    material_indices: np.ndarray  # (H, W)
    albedo: np.ndarray  # (H, W, 3); zero for the sky and for transparent surfaces
    lamp_irradiance: np.ndarray  # (H, W, 3)
    bounce_irradiance: np.ndarray  # (H, W, 4); the last channel is the sample count, 0 or 1
    unfiltered_radiance: np.ndarray  # (H, W, 3) not denoised: sun, reflections, emission and sky


def allocate_render_buffers(height: int, width: int) -> RenderBuffers:
    return RenderBuffers(
        depth=np.zeros((height, width), np.float32),
        normals=np.zeros((height, width, 3), np.float32),
        material_indices=np.zeros((height, width), np.float32),
        albedo=np.zeros((height, width, 3), np.float32),
        lamp_irradiance=np.zeros((height, width, 3), np.float32),
        bounce_irradiance=np.zeros((height, width, 4), np.float32),
        unfiltered_radiance=np.zeros((height, width, 3), np.float32),
    )


@kernel
def shade_pixels(
    scene: SceneArrays,
    ray_buffer: np.ndarray,
    lighting: Lighting,
    rays: CameraRays,
    buffers: RenderBuffers,
) -> None:
    """Fill `buffers`, which must be zeroed."""
    height, width = buffers.depth.shape
    pixel_angle = math.pi / height
    for y in range(height):
        # Pixels near the poles cover less solid angle, so fewer of them need a bounce.
        cos_latitude = math.sin((y + 0.5) * pixel_angle)
        bounce_probability = EQUATOR_BOUNCE_PROBABILITY * (0.3 + 0.7 * cos_latitude)
        for x in range(width):
            origin = load_vector(rays.origins[x])
            direction = load_vector(rays.directions[y, x])
            hit = cast_ray(
                scene, ray_buffer, origin, direction, mask=ALL_MASK, cone_angle=pixel_angle
            )
            buffers.depth[y, x] = hit.distance
            buffers.material_indices[y, x] = hit.material_index
            if hit.material_index == NO_MATERIAL:
                sky_radiance = get_sky_radiance(lighting, direction)
                store_vector(buffers.unfiltered_radiance[y, x], sky_radiance)
                continue
            store_vector(buffers.normals[y, x], hit.normal)
            material = scene.materials[hit.material_index]
            radiance = _sample_reflection(scene, ray_buffer, lighting, hit, direction)
            if material[MATERIAL_TRANSMITTANCE] > 0:
                background = _trace_secondary_ray(
                    scene,
                    ray_buffer,
                    lighting,
                    origin=hit.point,
                    direction=direction,
                    cone_angle=pixel_angle,
                    max_radiance=math.inf,
                )
                transmitted = multiply_vectors(background, hit.albedo)
                radiance = add_scaled(radiance, transmitted, material[MATERIAL_TRANSMITTANCE])
            else:
                store_vector(buffers.albedo[y, x], hit.albedo)
                lamp_irradiance = sample_lamp_irradiance(scene, ray_buffer, lighting, hit)
                store_vector(buffers.lamp_irradiance[y, x], lamp_irradiance)
                direct = compute_sun_irradiance(scene, ray_buffer, lighting, hit)
                direct = add_scaled(direct, lighting.emission_color, material[MATERIAL_EMISSION])
                radiance = add_scaled(radiance, multiply_vectors(direct, hit.albedo))
                if sample_unit_interval() < bounce_probability:
                    bounce = _sample_diffuse_bounce(scene, ray_buffer, lighting, hit)
                    store_vector(buffers.bounce_irradiance[y, x], bounce)
                    buffers.bounce_irradiance[y, x, 3] = 1.0
            store_vector(buffers.unfiltered_radiance[y, x], radiance)


@kernel
def _sample_diffuse_bounce(
    scene: SceneArrays, ray_buffer: np.ndarray, lighting: Lighting, hit: Hit
) -> Vector3:
    """The normal plus a uniform point on the unit sphere is a cosine-weighted direction."""
    sphere_point = normalize_vector(sample_unit_ball())
    direction = normalize_vector(add_scaled(hit.normal, sphere_point, BOUNCE_SPHERE_RADIUS))
    return _trace_secondary_ray(
        scene,
        ray_buffer,
        lighting,
        origin=hit.point,
        direction=direction,
        cone_angle=WIDE_CONE_ANGLE,
        max_radiance=MAX_BOUNCE_RADIANCE,
    )


@kernel
def _sample_reflection(
    scene: SceneArrays,
    ray_buffer: np.ndarray,
    lighting: Lighting,
    hit: Hit,
    view_direction: Vector3,
) -> Vector3:
    """Return the radiance of the specular reflection."""
    material = scene.materials[hit.material_index]
    specular = material[MATERIAL_SPECULAR]
    if specular == 0:
        return ZERO_VECTOR
    cosine = -dot(view_direction, hit.normal)
    # Schlick's approximation of the Fresnel term, with half of its increase at grazing angles.
    reflectance = specular + 0.5 * (1 - specular) * (1 - cosine) ** 5
    direction = add_scaled(view_direction, hit.normal, 2 * cosine)
    direction = add_scaled(direction, sample_unit_ball(), material[MATERIAL_ROUGHNESS] * cosine)
    radiance = _trace_secondary_ray(
        scene,
        ray_buffer,
        lighting,
        origin=hit.point,
        direction=normalize_vector(direction),
        cone_angle=REFLECTION_CONE_ANGLE,
        max_radiance=MAX_REFLECTED_RADIANCE,
    )
    return scale_vector(radiance, reflectance)


@kernel
def _trace_secondary_ray(
    scene: SceneArrays,
    ray_buffer: np.ndarray,
    lighting: Lighting,
    origin: Vector3,
    direction: Vector3,
    cone_angle: float,
    max_radiance: float,
) -> Vector3:
    """Return the radiance that arrives along the ray, which ignores transparent surfaces."""
    hit = cast_ray(scene, ray_buffer, origin, direction, mask=OPAQUE_MASK, cone_angle=cone_angle)
    if hit.material_index == NO_MATERIAL:
        radiance = get_sky_radiance(lighting, direction)
    else:
        lamp_irradiance = sample_lamp_irradiance(scene, ray_buffer, lighting, hit)
        sun_irradiance = compute_sun_irradiance(scene, ray_buffer, lighting, hit)
        emission = scene.materials[hit.material_index, MATERIAL_EMISSION]
        irradiance = add_scaled(lamp_irradiance, sun_irradiance)
        irradiance = add_scaled(irradiance, lighting.ambient_color)
        irradiance = add_scaled(irradiance, lighting.emission_color, emission)
        radiance = multiply_vectors(irradiance, hit.albedo)
    return scale_vector(radiance, min(1.0, max_radiance / (max(radiance) + RADIANCE_EPSILON)))
