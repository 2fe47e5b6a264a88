"""Components of indoor scenes. Lengths are in meters, and angles in radians.

In a wall's frame, x runs along the wall, y into the room and z up. The origin is on the floor, at
a corner of the room, and y = 0 is the plane midway between this room and its neighbor.
"""
