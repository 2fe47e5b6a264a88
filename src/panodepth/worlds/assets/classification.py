"""Classification of mesh assets: the role of each in a scene, and whether it can support others."""

import re
from functools import cache

import numpy as np

from .meshes import MeshAsset

UNUSED_ROLE = "unused"  # no scene type can position these plausibly
MAX_TRINKET_SIZE = 0.65  # meters; small enough for a table or a shelf
TOP_TOLERANCE = 0.01  # meters below a mesh's highest point, within which a face is part of its top
MIN_FLAT_TOP_COVERAGE = 0.75  # of the bounding box's footprint; a round table covers 0.785

# Regular expressions for a mesh's "category/name". The first match determines its role.
ROLE_PATTERNS = {
    UNUSED_ROLE: r"plug|switch|socket|arrow|parking|crossing|rails$|pool$|doors and|lying|sitting"
    r"|sidewalk|railing|escalator|chimney|/screen|^bathroom/shower|curtain|blind|/bill |video proj"
    r"|\brug\b|carpet|mat$|tatami",
    "tree": r"^exterior/(acacia|bamboo|ficus|.*pine|.*tree|.*beech|cypress|.*maple|poplar"
    r"|peach)|\btrees?/",
    "bush": r"bush|hedge|plant box|flower box",
    "streetlamp": r"street l|lamppost|park light",
    "car": r"^vehicles/(?!.*(scooter|stroller|cycle|skate|bike|yamaha|lift))|\bcars?\b(?! model)",
    "person": r"^characters/.*(male|boy|girl)|\b(person|people)\b",
    "street": r"^exterior/|^vehicles/|/cone|barrel|container|pallet",
    "pendant": r"pendant|chandelier|hanging light|ceiling (lamp|fan)|japanese lantern|track light",
    "fitting": r"upper|hood|wall |radiator|frame|clock|internal unit|board$"
    r"|towel rack|boiler|heater",
    "lamp": r"lamp$",
    "cabinet": r"bedside|dresser|chest$|tv stand|television cab|filing|dressing|changing",
    "bed": r"\bbed\b|crib|futon$",
    "sofa": r"sofa|couch",
    "chair": r"chair|stool|seat|puff|bench$",
    "desk": r"desk(?! lamp)|^office/.*table|workbench",
    "table": r"table$|table with|table on",
    "shelf": r"bookcase|shelves|wardrobe|cupboard|locker|contemporary|fireplace|piano$"
    r"|clothes rack",
    "appliance": r"fridge|refrigerator|stove|machine$|cooker$|freezer|^kitchen/.*(cabinet|island)",
    "bath": r"toilets|washbasin|vanity|bath$|bathtub|bidet|lavatory",
    "plant": r"plant|ficus|yucca|bamboo|lily|spathi|cactus|tree",
}


def classify_mesh(mesh: MeshAsset) -> str:
    """Return a key of `ROLE_PATTERNS`; if none matches, "trinket" or "prop", by the mesh's size."""
    name = mesh.name.lower().replace("_", " ")
    for role, pattern in ROLE_PATTERNS.items():
        if re.search(pattern, name):
            return role
    return "trinket" if mesh.compute_size().max() < MAX_TRINKET_SIZE else "prop"


@cache
def has_flat_top(mesh: MeshAsset) -> bool:
    """Return whether objects can be put anywhere on top of `mesh`."""
    width, depth, height = mesh.compute_size()
    triangles = mesh.vertices[mesh.faces]
    top = triangles[triangles[..., 2].min(1) > height - TOP_TOLERANCE]
    cross_products = np.cross(top[:, 1] - top[:, 0], top[:, 2] - top[:, 0])
    top_area = np.abs(cross_products[:, 2]).sum() / 2
    return bool(top_area > MIN_FLAT_TOP_COVERAGE * width * depth)
