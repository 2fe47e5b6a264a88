"""Components of outdoor scenes. Lengths are in meters, and angles in radians."""
