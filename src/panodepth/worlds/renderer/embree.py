"""Embree's C interface, for instancing and for calls from Numba, which `embreex` does not wrap."""

import ctypes
import weakref
from ctypes import c_char_p, c_int, c_size_t, c_uint, c_void_p
from importlib import metadata
from typing import Any

import llvmlite.binding
import numpy as np
from numba import types

# A ray intersects a geometry only if their masks have a bit in common.
OPAQUE_MASK = 1
TRANSPARENT_MASK = 2
ALL_MASK = OPAQUE_MASK | TRANSPARENT_MASK

# The offsets of the members of `struct RTCRayHit`, in 4-byte words. First, the float32 members.
RAY_ORIGIN = 0  # x, y, z
RAY_NEAR = 3
RAY_DIRECTION = 4  # x, y, z
RAY_TIME = 7
RAY_FAR = 8  # on return, the hit's distance; negative after an occlusion query that hit
HIT_NORMAL = 12  # x, y, z; in the geometry's frame, and not normalized
HIT_U = 15  # barycentric coordinates
HIT_V = 16
# The int32 members.
RAY_MASK = 9
RAY_FLAGS = 11
HIT_PRIMITIVE_ID = 17
HIT_GEOMETRY_ID = 18
HIT_INSTANCE_ID = 19
RAY_HIT_WORD_COUNT = 32  # the struct's size, rounded up

# Values from Embree's headers.
RTC_INVALID_GEOMETRY_ID = -1  # as int32
RTC_GEOMETRY_TYPE_TRIANGLE = 0
RTC_GEOMETRY_TYPE_INSTANCE = 121
RTC_BUFFER_TYPE_INDEX = 0
RTC_BUFFER_TYPE_VERTEX = 1
RTC_FORMAT_UINT3 = 0x5003
RTC_FORMAT_FLOAT3 = 0x9003
RTC_FORMAT_FLOAT3X4_ROW_MAJOR = 0x9134

# For each function, its result type followed by its argument types.
FUNCTION_SIGNATURES = {
    "rtcNewDevice": (c_void_p, c_char_p),
    "rtcNewScene": (c_void_p, c_void_p),
    "rtcCommitScene": (None, c_void_p),
    "rtcReleaseScene": (None, c_void_p),
    "rtcNewGeometry": (c_void_p, c_void_p, c_int),
    "rtcSetNewGeometryBuffer": (c_void_p, c_void_p, c_int, c_uint, c_int, c_size_t, c_size_t),
    "rtcSetGeometryInstancedScene": (None, c_void_p, c_void_p),
    "rtcSetGeometryTransform": (None, c_void_p, c_uint, c_int, c_void_p),
    "rtcSetGeometryMask": (None, c_void_p, c_uint),
    "rtcCommitGeometry": (None, c_void_p),
    "rtcAttachGeometry": (c_uint, c_void_p, c_void_p),
    "rtcReleaseGeometry": (None, c_void_p),
}


def _load_shared_library() -> ctypes.CDLL:
    """Load the Embree that `embreex` bundles, and register its ray queries with Numba's linker."""
    import embreex.rtcore  # noqa: F401  (loads the shared libraries that Embree depends on)

    package_files = metadata.files("embreex") or []
    library_file = next(file for file in package_files if "embree4" in file.name)
    library = ctypes.CDLL(str(library_file.locate()))
    for name, (result_type, *argument_types) in FUNCTION_SIGNATURES.items():
        function = getattr(library, name)
        function.restype = result_type
        function.argtypes = argument_types
    for name in ("rtcIntersect1", "rtcOccluded1"):
        address = ctypes.cast(getattr(library, name), c_void_p).value
        llvmlite.binding.add_symbol(name, address)
    return library


_embree = _load_shared_library()
_device = _embree.rtcNewDevice(b"threads=1")  # With one thread, the BVH is deterministic.

# Both take three pointers: the scene, the `RTCRayHit`, and optional arguments.
_QUERY_SIGNATURE = types.void(types.uintp, types.uintp, types.uintp)
rtc_intersect: Any = types.ExternalFunction("rtcIntersect1", _QUERY_SIGNATURE)
rtc_occluded: Any = types.ExternalFunction("rtcOccluded1", _QUERY_SIGNATURE)


class EmbreeScene:
    """An `RTCScene`. Geometry IDs count from 0 in the order in which geometries are added.

    Attributes:
        handle: The raw pointer, which is released when this object is garbage collected.
    """

    def __init__(self) -> None:
        self.handle: int = _embree.rtcNewScene(_device)
        weakref.finalize(self, _embree.rtcReleaseScene, self.handle)

    def add_mesh(self, vertices: np.ndarray, faces: np.ndarray, mask: int = OPAQUE_MASK) -> None:
        """Add a copy of (V, 3) `vertices` and (F, 3) `faces` as one geometry."""
        geometry = _embree.rtcNewGeometry(_device, RTC_GEOMETRY_TYPE_TRIANGLE)
        buffers = (
            (RTC_BUFFER_TYPE_VERTEX, RTC_FORMAT_FLOAT3, np.ascontiguousarray(vertices, np.float32)),
            (RTC_BUFFER_TYPE_INDEX, RTC_FORMAT_UINT3, np.ascontiguousarray(faces, np.uint32)),
        )
        slot = 0
        for buffer_type, buffer_format, array in buffers:
            row_bytes = 3 * array.itemsize
            address = _embree.rtcSetNewGeometryBuffer(
                geometry, buffer_type, slot, buffer_format, row_bytes, len(array)
            )
            ctypes.memmove(address, array.ctypes.data, array.nbytes)
        self._attach_geometry(geometry, mask)

    def add_instance(self, instanced_scene: EmbreeScene, transform: np.ndarray) -> None:
        """Add the committed `instanced_scene` under a (4, 4) `transform`, as one geometry."""
        geometry = _embree.rtcNewGeometry(_device, RTC_GEOMETRY_TYPE_INSTANCE)
        _embree.rtcSetGeometryInstancedScene(geometry, instanced_scene.handle)
        matrix = np.ascontiguousarray(transform[:3], np.float32)
        time_step = 0
        _embree.rtcSetGeometryTransform(
            geometry, time_step, RTC_FORMAT_FLOAT3X4_ROW_MAJOR, matrix.ctypes.data
        )
        self._attach_geometry(geometry, OPAQUE_MASK)

    def commit(self) -> None:
        """Build the bounding volume hierarchy (BVH). Required before any query."""
        _embree.rtcCommitScene(self.handle)

    def _attach_geometry(self, geometry: int, mask: int) -> None:
        _embree.rtcSetGeometryMask(geometry, mask)
        _embree.rtcCommitGeometry(geometry)
        _embree.rtcAttachGeometry(self.handle, geometry)
        _embree.rtcReleaseGeometry(geometry)
