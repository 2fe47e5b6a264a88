"""Kernels for ray queries: the surface that a ray hits, and its albedo there.

Kernels cannot allocate, so each takes `ray_buffer`, scratch memory from `allocate_ray_buffer`.
"""

import math
from typing import NamedTuple

import numpy as np

from ..assets.textures import GAMMA_TO_LINEAR, MIP_OFFSETS, TEXTURE_SIZE
from .embree import (
    ALL_MASK,
    HIT_GEOMETRY_ID,
    HIT_INSTANCE_ID,
    HIT_NORMAL,
    HIT_PRIMITIVE_ID,
    HIT_U,
    HIT_V,
    OPAQUE_MASK,
    RAY_DIRECTION,
    RAY_FAR,
    RAY_FLAGS,
    RAY_HIT_WORD_COUNT,
    RAY_MASK,
    RAY_NEAR,
    RAY_ORIGIN,
    RAY_TIME,
    RTC_INVALID_GEOMETRY_ID,
    rtc_intersect,
    rtc_occluded,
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
    scale_vector,
    store_vector,
    transform_vector,
)

# Offsets in a material record, which holds the fields of a `Material` in order.
MATERIAL_COLOR = 0  # red, green, blue
MATERIAL_TEXTURE_INDEX = 3
MATERIAL_TILE_SIZE = 4
MATERIAL_SPECULAR = 5
MATERIAL_ROUGHNESS = 6
MATERIAL_EMISSION = 7
MATERIAL_STAIN_STRENGTH = 8
MATERIAL_TRANSMITTANCE = 9
MATERIAL_STAIN_TEXTURE_INDEX = 10
MATERIAL_STAIN_TILE_SIZE = 11
MATERIAL_RECORD_LENGTH = 12

NO_MATERIAL = -1  # the material index of a miss
WIDE_CONE_ANGLE = 1.0  # radians; for rays that need no texture detail
# A hit point is moved along the normal, so that a ray from it does not hit the same surface.
SURFACE_OFFSET = 3e-4  # meters
SURFACE_OFFSET_PER_METER = 3e-5  # of the ray's length, as float32 errors grow with it
GRAZING_COSINE_EPSILON = 0.02  # bounds the texture footprint of a ray parallel to the surface
MIN_HORIZONTAL_NORMAL_Z = 0.7  # cos(45°); flatter surfaces are textured from above
MAX_FOOTPRINT_TEXELS = 1.2  # a larger footprint selects the next coarser mipmap level
STAIN_TEXTURE_GAIN = 4  # the reciprocal of a stain texture's mean linear value


class SceneArrays(NamedTuple):
    """A scene in the form that kernels read. Valid only while its `CompiledScene` is referenced."""

    embree_handle: int
    face_offsets: np.ndarray  # (G,) the index of each geometry's first face in the face arrays
    normal_transforms: np.ndarray  # (G, 3, 3) from each geometry's frame to the world's
    tints: np.ndarray  # (G, 3) multiplies each geometry's albedo
    shape_material_indices: np.ndarray  # (F,) for the faces of the scene's own shapes
    asset_material_indices: np.ndarray  # (A,) for the faces of all mesh assets
    asset_uv: np.ndarray  # (A, 3, 2) texture coordinates of those faces
    materials: np.ndarray  # (M, MATERIAL_RECORD_LENGTH)
    texels: np.ndarray  # (T, N, 3) uint8; one mipmap for each texture


class Hit(NamedTuple):
    distance: float  # meters; inf for a miss
    point: Vector3  # offset from the surface, to be the origin of another ray
    normal: Vector3  # unit length, on the side of the ray's origin
    material_index: int  # NO_MATERIAL for a miss
    albedo: Vector3


def allocate_ray_buffer() -> np.ndarray:
    """Return the memory for one of Embree's `RTCRayHit` structs."""
    return np.zeros(RAY_HIT_WORD_COUNT, np.float32)


@kernel
def _initialize_ray(
    ray_buffer: np.ndarray, origin: Vector3, direction: Vector3, max_distance: float, mask: int
) -> None:
    store_vector(ray_buffer, origin, RAY_ORIGIN)
    store_vector(ray_buffer, direction, RAY_DIRECTION)
    ray_buffer[RAY_NEAR] = 0.0
    ray_buffer[RAY_TIME] = 0.0
    ray_buffer[RAY_FAR] = max_distance
    integer_view = ray_buffer.view(np.int32)
    integer_view[RAY_MASK] = mask
    integer_view[RAY_FLAGS] = 0
    integer_view[HIT_GEOMETRY_ID] = RTC_INVALID_GEOMETRY_ID
    integer_view[HIT_INSTANCE_ID] = RTC_INVALID_GEOMETRY_ID


@kernel
def is_occluded(
    scene: SceneArrays,
    ray_buffer: np.ndarray,
    origin: Vector3,
    direction: Vector3,
    max_distance: float,
) -> bool:
    """Return whether an opaque surface lies within `max_distance` lengths of `direction`."""
    _initialize_ray(ray_buffer, origin, direction, max_distance=max_distance, mask=OPAQUE_MASK)
    rtc_occluded(np.uintp(scene.embree_handle), ray_buffer.ctypes.data, np.uintp(0))
    return ray_buffer[RAY_FAR] < 0


@kernel
def cast_ray(
    scene: SceneArrays,
    ray_buffer: np.ndarray,
    origin: Vector3,
    direction: Vector3,
    mask: int,
    cone_angle: float,
) -> Hit:
    """Return the nearest hit on a geometry that matches `mask`.

    `direction` has unit length. Textures are averaged over a cone of `cone_angle` radians.
    """
    _initialize_ray(ray_buffer, origin, direction, max_distance=math.inf, mask=mask)
    integer_view = ray_buffer.view(np.int32)
    rtc_intersect(np.uintp(scene.embree_handle), ray_buffer.ctypes.data, np.uintp(0))
    if integer_view[HIT_GEOMETRY_ID] == RTC_INVALID_GEOMETRY_ID:
        return Hit(math.inf, origin, ZERO_VECTOR, NO_MATERIAL, ZERO_VECTOR)

    is_asset = integer_view[HIT_INSTANCE_ID] != RTC_INVALID_GEOMETRY_ID
    geometry_index = integer_view[HIT_INSTANCE_ID if is_asset else HIT_GEOMETRY_ID]
    face_index = scene.face_offsets[geometry_index] + integer_view[HIT_PRIMITIVE_ID]
    if is_asset:
        material_index = int(scene.asset_material_indices[face_index])
    else:
        material_index = int(scene.shape_material_indices[face_index])

    distance = np.float64(ray_buffer[RAY_FAR])
    local_normal = load_vector(ray_buffer, HIT_NORMAL)
    normal = transform_vector(scene.normal_transforms[geometry_index], local_normal)
    normal = normalize_vector(normal)
    cosine = dot(normal, direction)
    normal = scale_vector(normal, -1.0 if cosine > 0 else 1.0)
    point = add_scaled(origin, direction, distance)

    material = scene.materials[material_index]
    color = load_vector(material, MATERIAL_COLOR)
    albedo = multiply_vectors(color, load_vector(scene.tints[geometry_index]))
    footprint = distance * cone_angle / math.sqrt(abs(cosine) + GRAZING_COSINE_EPSILON)
    u, v = _compute_planar_uv(point, normal)
    if material[MATERIAL_STAIN_STRENGTH] > 0:
        mipmap = scene.texels[int(material[MATERIAL_STAIN_TEXTURE_INDEX])]
        tile_size = material[MATERIAL_STAIN_TILE_SIZE]
        stain = _sample_mipmap(mipmap, (u / tile_size, v / tile_size), footprint / tile_size)[0]
        gain = 1 + material[MATERIAL_STAIN_STRENGTH] * (STAIN_TEXTURE_GAIN * stain - 1)
        albedo = scale_vector(albedo, gain)
    if material[MATERIAL_TEXTURE_INDEX] >= 0:
        if is_asset:
            u, v = _interpolate_uv(scene.asset_uv[face_index], ray_buffer[HIT_U], ray_buffer[HIT_V])
        mipmap = scene.texels[int(material[MATERIAL_TEXTURE_INDEX])]
        tile_size = material[MATERIAL_TILE_SIZE]
        texel = _sample_mipmap(mipmap, (u / tile_size, v / tile_size), footprint / tile_size)
        albedo = multiply_vectors(albedo, texel)

    offset_point = add_scaled(point, normal, SURFACE_OFFSET + SURFACE_OFFSET_PER_METER * distance)
    return Hit(distance, offset_point, normal, material_index, albedo)


@kernel
def fill_ray_distances(
    scene: SceneArrays,
    ray_buffer: np.ndarray,
    origin: Vector3,
    directions: np.ndarray,
    distances: np.ndarray,
) -> None:
    """Write the distance to the nearest surface along (N, 3) `directions` to (N,) `distances`."""
    for index in range(len(directions)):
        direction = load_vector(directions[index])
        hit = cast_ray(
            scene, ray_buffer, origin, direction, mask=ALL_MASK, cone_angle=WIDE_CONE_ANGLE
        )
        distances[index] = hit.distance


@kernel
def _compute_planar_uv(point: Vector3, normal: Vector3) -> tuple[float, float]:
    """Project `point` onto the coordinate plane that is most parallel to the surface."""
    x, y, z = point
    if abs(normal[2]) > MIN_HORIZONTAL_NORMAL_Z:
        return x, y
    if abs(normal[1]) > abs(normal[0]):
        return x, z
    return y, z


@kernel
def _interpolate_uv(vertex_uv: np.ndarray, weight1: float, weight2: float) -> tuple[float, float]:
    """Interpolate (3, 2) `vertex_uv`, given the barycentric weights of vertices 1 and 2."""
    weight0 = 1 - weight1 - weight2
    u = vertex_uv[0, 0] * weight0 + vertex_uv[1, 0] * weight1 + vertex_uv[2, 0] * weight2
    v = vertex_uv[0, 1] * weight0 + vertex_uv[1, 1] * weight1 + vertex_uv[2, 1] * weight2
    return u, v


@kernel
def _sample_mipmap(mipmap: np.ndarray, uv: tuple[float, float], footprint: float) -> Vector3:
    """Return a bilinear sample in linear RGB. `uv` and `footprint` are in tiles, and `uv` wraps."""
    level = 0
    size = TEXTURE_SIZE
    while size > 1 and size * footprint > MAX_FOOTPRINT_TEXELS:
        level += 1
        size //= 2
    x = uv[0] * size - 0.5
    y = uv[1] * size - 0.5
    left = math.floor(x)
    top = math.floor(y)
    wrap_mask = size - 1  # `size` is a power of two
    color = ZERO_VECTOR
    for row in (top, top + 1):
        for column in (left, left + 1):
            texel_index = MIP_OFFSETS[level] + (row & wrap_mask) * size + (column & wrap_mask)
            red, green, blue = mipmap[texel_index]
            texel = (GAMMA_TO_LINEAR[red], GAMMA_TO_LINEAR[green], GAMMA_TO_LINEAR[blue])
            weight = (1 - abs(x - column)) * (1 - abs(y - row))
            color = add_scaled(color, texel, weight)
    return color
