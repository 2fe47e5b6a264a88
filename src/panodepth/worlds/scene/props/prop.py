"""An object with a bounding box, which can be added to a scene any number of times."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ...assets.classification import has_flat_top
from ...assets.meshes import MeshAsset
from ...renderer.vectors import Vector3
from ..builder import Interval, LocalFrame, Material

FULL_EXTENT = (0.0, 1.0)  # the full width or depth of a prop, in `Prop.add_part`


class PropPart(NamedTuple):
    """The arguments of `LocalFrame.add_box`, in meters and in the prop's frame."""

    x: Interval
    y: Interval
    z: Interval
    material: Material
    shape: str


@dataclass
class Prop:
    """A mesh or a list of primitives. It rests on z = 0, is centered on the z axis and faces +y.

    `width`, `depth` and `height` are its extents along x, y and z, in meters.
    """

    width: float
    depth: float
    height: float
    parts: list[PropPart] = field(default_factory=list)
    mesh: MeshAsset | None = None
    mesh_scale: float = 1.0
    mesh_tint: Vector3 = (1.0, 1.0, 1.0)

    @property
    def has_flat_top(self) -> bool:
        return self.mesh is None or has_flat_top(self.mesh)

    def add_part(
        self,
        material: Material,
        *,
        x: Interval = FULL_EXTENT,
        y: Interval = FULL_EXTENT,
        z: Interval,
        shape: str = "box",
    ) -> None:
        """Add a primitive, scaled to fill the intervals.

        Args:
            material: The material of the primitive.
            x: Fractions of `width`.
            y: Fractions of `depth`, from 0 at the back to 1 at the front.
            z: Meters above the prop's base.
            shape: A key of `primitives.SHAPES`.
        """
        x_meters = (x[0] - 0.5) * self.width, (x[1] - 0.5) * self.width
        y_meters = (y[0] - 0.5) * self.depth, (y[1] - 0.5) * self.depth
        self.parts.append(PropPart(x=x_meters, y=y_meters, z=z, material=material, shape=shape))

    def add_to_scene(self, frame: LocalFrame) -> None:
        """Add an instance at the origin of `frame`, to the scene of that frame."""
        if self.mesh is not None:
            frame.add_mesh(self.mesh, self.mesh_scale, self.mesh_tint)
        for part in self.parts:
            frame.add_box(*part)
