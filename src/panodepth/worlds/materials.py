"""Random colors and materials. Colors are linear RGB."""

import colorsys
from dataclasses import dataclass

import numpy as np

from .assets.ground_projection import GroundProjection
from .assets.library import AssetLibrary
from .assets.textures import GAMMA
from .random_sampler import RandomSampler
from .renderer.vectors import Vector3
from .scene.builder import NO_TINT, Interval, Material

MIRROR = Material(0.01, 0.01, 0.01, specular=0.85)
PANE = Material(1.0, 1.0, 1.0, specular=0.05, transmittance=0.9)
SCREEN = Material(0.01, 0.01, 0.012, specular=0.04, roughness=0.1)
BULB = Material(1.0, 1.0, 1.0, emission=6.0)

# Meters, for each kind of generated texture.
TILE_SIZE_RANGES = {
    "plaster": (0.6, 8), "rough": (0.7, 8), "wood": (0.6, 3), "planks": (1.2, 4),
    "tiles": (0.8, 3.6), "bricks": (1.1, 2.6), "stones": (1.2, 4), "pattern": (0.3, 2.5),
    "books": (1, 1.5), "ground": (2.2, 6), "artwork": (0.8, 2),
}  # fmt: skip
# Meters. From stains of one fixed size, a network would learn a scale cue that real surfaces lack.
STAIN_TILE_SIZE_RANGE = (3, 40)
# The procedural kind that replaces each kind that exists only as photographs.
FALLBACK_KINDS = {"asphalt": "rough", "paving": "stones"}

PHOTOGRAPHED_TILE_SIZE_RANGE = (1.2, 3)  # meters; the usual extent of a photographed texture
# The probability that a material is photographed, if the library has photographs of its kind.
# It is low for plaster, as most walls are smooth, and high for kinds with only a fallback.
PHOTOGRAPHED_PROBABILITIES = {
    "plaster": 0.15, "ground": 0.3, "pattern": 0.4, "asphalt": 0.75, "paving": 1.0,
}  # fmt: skip
DEFAULT_PHOTOGRAPHED_PROBABILITY = 0.6
PAINTED_KINDS = ("plaster", "pattern", "rough")  # these exist in any color, and are always tinted
NATURAL_COLOR_PROBABILITY = 0.45  # that a photographed texture of another kind is not tinted
PHOTOGRAPHED_STAIN_FACTOR = 0.5  # photographs have stains of their own

# The relative frequency of each kind of texture on each type of surface.
WALL_KIND_WEIGHTS = {
    "plaster": 30, "pattern": 2, "bricks": 1.3, "planks": 1, "tiles": 1, "rough": 1,
    "stones": 0.5, "wood": 0.7,
}  # fmt: skip
FLOOR_KIND_WEIGHTS = {"planks": 7, "tiles": 4, "rough": 3, "plaster": 3, "pattern": 1, "ground": 3}
CEILING_KIND_WEIGHTS = {"plaster": 14, "tiles": 3, "planks": 1.3, "rough": 1}
FACADE_KIND_WEIGHTS = {"plaster": 3, "rough": 3, "bricks": 4, "stones": 2, "tiles": 2}
PAVING_KIND_WEIGHTS = {"rough": 3, "ground": 4, "bricks": 1, "stones": 1, "tiles": 2, "paving": 4}


@dataclass
class MaterialSampler(RandomSampler):
    library: AssetLibrary

    def sample_color(self, hue: Interval, saturation: Interval, value: Interval) -> Vector3:
        """Return a color that is uniform within the HSV intervals. Hue wraps at 1."""
        red, green, blue = colorsys.hsv_to_rgb(
            self.sample_uniform(*hue) % 1,
            self.sample_uniform(*saturation),
            self.sample_uniform(*value),
        )
        return red**GAMMA, green**GAMMA, blue**GAMMA

    def sample_white_color(self) -> Vector3:
        return self.sample_color(hue=(0.05, 0.2), saturation=(0, 0.1), value=(0.8, 0.95))

    def sample_neutral_color(self) -> Vector3:
        return self.sample_color(hue=(0.04, 0.14), saturation=(0, 0.3), value=(0.35, 0.88))

    def sample_wood_color(self) -> Vector3:
        return self.sample_color(hue=(0.03, 0.11), saturation=(0.25, 0.75), value=(0.25, 0.8))

    def sample_any_color(self) -> Vector3:
        return self.sample_color(hue=(0, 1), saturation=(0.05, 0.75), value=(0.2, 0.9))

    def sample_paint_color(self) -> Vector3:
        pastel = self.sample_color(hue=(0, 1), saturation=(0.03, 0.3), value=(0.6, 0.92))
        cream = self.sample_color(hue=(0.07, 0.16), saturation=(0.08, 0.35), value=(0.7, 0.93))
        return self.choose_weighted_item(
            {self.sample_white_color(): 5, cream: 3, pastel: 2, self.sample_any_color(): 1}
        )

    def sample_tint(self) -> Vector3:
        """Return a factor on the albedo of a mesh instance."""
        if self.sample_bool(0.55):
            return NO_TINT
        return self.sample_color(hue=(0, 1), saturation=(0, 0.4), value=(0.55, 1))

    def sample_textured(
        self, kind: str, color: Vector3 | None = None, stain_strength: float = 0.0
    ) -> Material:
        """Return a material with a random texture.

        Args:
            kind: A key of `TILE_SIZE_RANGES` or of `FALLBACK_KINDS`.
            color: The mean color to tint the texture to. None keeps its own.
            stain_strength: As in `Material`.
        """
        probability = PHOTOGRAPHED_PROBABILITIES.get(kind, DEFAULT_PHOTOGRAPHED_PROBABILITY)
        if self.library.atlas.photographed_indices.get(kind) and self.sample_bool(probability):
            material = self._sample_photographed_material(kind, color)
            stain_strength *= PHOTOGRAPHED_STAIN_FACTOR
        else:
            material = self._sample_generated_material(kind, color)
        return material._replace(
            stain_strength=stain_strength,
            stain_texture_index=self.choose_item(self.library.atlas.generated_indices["stains"]),
            stain_tile_size=self.sample_log_uniform(*STAIN_TILE_SIZE_RANGE),
        )

    def _sample_generated_material(self, kind: str, color: Vector3 | None) -> Material:
        indices_by_kind = self.library.atlas.generated_indices
        kind = FALLBACK_KINDS.get(kind, kind)
        if not indices_by_kind[kind]:  # Its textures are extracted from photos, and there are none.
            kind = "rough"
        texture_index = self.choose_item(indices_by_kind[kind])
        red, green, blue = self._compute_tint_gains(texture_index, color)
        tile_size = self.sample_log_uniform(*TILE_SIZE_RANGES[kind])
        return Material(red, green, blue, texture_index=texture_index, tile_size=tile_size)

    def _sample_photographed_material(self, kind: str, color: Vector3 | None) -> Material:
        texture_index = self.choose_item(self.library.atlas.photographed_indices[kind])
        if kind not in PAINTED_KINDS and self.sample_bool(NATURAL_COLOR_PROBABILITY):
            color = None
        gains = self._compute_tint_gains(texture_index, color)
        # Very unequal gains would amplify the photograph's variation in hue, so each moves
        # halfway to their geometric mean.
        mean_gain = gains.prod() ** (1 / 3)
        red, green, blue = np.sqrt(gains * mean_gain)
        tile_size = self.sample_log_uniform(*PHOTOGRAPHED_TILE_SIZE_RANGE)
        return Material(red, green, blue, texture_index=texture_index, tile_size=tile_size)

    def _compute_tint_gains(self, texture_index: int, color: Vector3 | None) -> np.ndarray:
        """Return the (3,) factors that give the texture the mean `color`; ones for None."""
        if color is None:
            return np.ones(3)
        return color / self.library.atlas.mean_colors[texture_index]

    def apply_random_gloss(self, material: Material, probability: float) -> Material:
        """With `probability`, return `material` with a weak specular reflection."""
        if not self.sample_bool(probability):
            return material
        return material._replace(
            specular=self.sample_uniform(0.015, 0.06), roughness=self.sample_log_uniform(0.02, 0.25)
        )

    def sample_wall(self) -> Material:
        kind = self.choose_weighted_item(WALL_KIND_WEIGHTS)
        is_unpainted = kind in ("bricks", "planks", "wood", "stones") and self.sample_bool(0.7)
        color = self.sample_wood_color() if is_unpainted else self.sample_paint_color()
        return self.sample_textured(kind, color, stain_strength=self.sample_log_uniform(0.004, 0.3))

    def sample_floor(self) -> Material:
        kind = self.choose_weighted_item(FLOOR_KIND_WEIGHTS)
        usual_color = self.sample_wood_color() if kind == "planks" else self.sample_neutral_color()
        color = self.choose_weighted_item(
            {usual_color: 8, self.sample_any_color(): 1, self.sample_neutral_color(): 1}
        )
        stain_strength = self.sample_log_uniform(0.03, 0.4)
        material = self.sample_textured(kind, color, stain_strength)
        is_smooth = kind in ("planks", "tiles", "plaster")
        return self.apply_random_gloss(material, probability=0.55 if is_smooth else 0.1)

    def sample_ceiling(self) -> Material:
        kind = self.choose_weighted_item(CEILING_KIND_WEIGHTS)
        color = self.sample_wood_color() if kind == "planks" else self.sample_white_color()
        if self.sample_bool(0.15):
            color = self.sample_paint_color()
        return self.sample_textured(kind, color, stain_strength=0.02)._replace(tile_size=2.4)

    def sample_furniture_finish(self) -> Material:
        """Return wood or a plain color, for doors, frames and furniture."""
        if self.sample_bool(0.45):
            return self.sample_textured("wood", self.sample_wood_color())
        dark = self.sample_color(hue=(0, 1), saturation=(0, 0.2), value=(0.1, 0.4))
        color = self.choose_weighted_item(
            {self.sample_white_color(): 6, dark: 2, self.sample_any_color(): 1}
        )
        return Material(*color)

    def sample_cloth(self) -> Material:
        neutral = self.sample_neutral_color()
        saturated = self.sample_any_color()
        white = self.sample_white_color()
        color = self.choose_weighted_item({neutral: 3, saturated: 3, white: 1})
        return self.sample_textured(self.choose_item(["plaster", "rough", "pattern"]), color)

    def sample_artwork(self) -> Material:
        if self.library.photos and self.sample_bool(0.75):
            return self.sample_textured("artwork")
        return self.sample_textured("pattern", self.sample_paint_color())

    def sample_facade(self) -> Material:
        kind = self.choose_weighted_item(FACADE_KIND_WEIGHTS)
        warm = self.sample_color(hue=(0, 0.15), saturation=(0.15, 0.6), value=(0.5, 0.9))
        color = self.choose_weighted_item(
            {self.sample_paint_color(): 1, self.sample_neutral_color(): 1, warm: 1.3}
        )
        material = self.sample_textured(kind, color, stain_strength=self.sample_uniform(0.1, 0.9))
        return material._replace(tile_size=material.tile_size * self.sample_log_uniform(1, 2.5))

    def sample_paving(self) -> Material:
        kind = self.choose_weighted_item(PAVING_KIND_WEIGHTS)
        color = self.sample_color(hue=(0.03, 0.14), saturation=(0, 0.3), value=(0.3, 0.72))
        material = self.sample_textured(kind, color, stain_strength=self.sample_uniform(0.2, 0.9))
        material = material._replace(tile_size=material.tile_size * self.sample_log_uniform(1, 1.7))
        return self.apply_random_gloss(material, probability=0.07)

    def sample_asphalt(self) -> Material:
        color = self.sample_color(hue=(0, 1), saturation=(0, 0.08), value=(0.25, 0.62))
        return self.sample_textured("asphalt", color, stain_strength=0.5)

    def sample_soil(self, grass_probability: float = 0.5) -> Material:
        """Return grass or bare earth, and rarely snow."""
        grass = self.sample_color(hue=(0.15, 0.3), saturation=(0.3, 0.65), value=(0.28, 0.55))
        earth = self.sample_color(hue=(0.05, 0.13), saturation=(0.2, 0.55), value=(0.3, 0.8))
        snow = self.sample_white_color()
        color = self.choose_weighted_item(
            {grass: grass_probability, earth: 1 - grass_probability, snow: 0.06}
        )
        if self.library.photos and self.sample_bool(0.6 * grass_probability):
            return self.sample_textured("ground", stain_strength=0.6)
        kind = self.choose_item(["ground", "ground", "rough"])
        return self.sample_textured(kind, color, stain_strength=self.sample_uniform(0.3, 1))

    def sample_ground_projection(self, is_indoor: bool) -> GroundProjection | None:
        """Return a photographed ground for the area under the camera, or None for no change."""
        probability = 0.1 if is_indoor else 0.6
        if not self.library.ground_images or not self.sample_bool(probability):
            return None
        tint_strength = 1.0 if is_indoor else self.choose_item([0, 0, 0.5, 1])
        return GroundProjection(
            image=self.choose_item(self.library.ground_images),
            source_camera_height=self.sample_uniform(1.25, 1.75),
            yaw=self.sample_angle(),
            tint_strength=tint_strength,
        )
