"""Geometry and resampling on the sphere. `docs/conventions.md` states the conventions."""
