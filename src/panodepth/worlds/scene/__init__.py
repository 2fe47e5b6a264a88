"""Procedural scene construction."""
