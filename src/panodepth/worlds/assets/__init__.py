"""Meshes, textures and photos that scenes are built from."""
