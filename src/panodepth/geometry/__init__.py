"""3D geometry from a panorama's maps: point maps, the ground plane, meshes and measurements."""
