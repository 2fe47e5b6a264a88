"""The rectangular border of a door, a window, a mirror or a picture."""

from ..builder import Interval, LocalFrame, Material


def add_border(
    frame: LocalFrame,
    *,
    x: Interval,
    y: Interval,
    z: Interval,
    bar_width: float,
    material: Material,
) -> None:
    """Add four bars along the inside of the rectangle `x` by `z`, with their thickness over `y`.

    A rectangle that starts at or below z = 0 gets no bottom bar.
    """
    for bar_x_range in (x[0], x[0] + bar_width), (x[1] - bar_width, x[1]):
        frame.add_box(x=bar_x_range, y=y, z=z, material=material)
    inner_x_range = (x[0] + bar_width, x[1] - bar_width)
    frame.add_box(x=inner_x_range, y=y, z=(z[1] - bar_width, z[1]), material=material)
    if z[0] > 0:
        frame.add_box(x=inner_x_range, y=y, z=(z[0], z[0] + bar_width), material=material)
