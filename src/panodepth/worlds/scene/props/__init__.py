"""Props by role, such as "table": a mesh of the asset library, or an assembly of primitives."""

from collections.abc import Callable
from typing import NamedTuple

from ...sampling import SceneSampler
from . import furniture, street
from .prop import FULL_EXTENT, Prop

__all__ = ["FULL_EXTENT", "Prop", "sample_prop"]


class ProceduralProp(NamedTuple):
    build: Callable[[SceneSampler], Prop]
    probability: float
    """The probability of using `build` even if the asset library has meshes of the role."""


PROCEDURAL_PROPS = {
    "table": ProceduralProp(furniture.build_table, probability=0.5),
    "desk": ProceduralProp(furniture.build_desk, probability=0.6),
    "chair": ProceduralProp(furniture.build_chair, probability=0.1),
    "cabinet": ProceduralProp(furniture.build_low_cabinet, probability=0.65),
    "shelf": ProceduralProp(furniture.build_shelf, probability=0.6),
    "sofa": ProceduralProp(furniture.build_sofa, probability=0.25),
    "bed": ProceduralProp(furniture.build_bed, probability=0.5),
    "car": ProceduralProp(street.build_car, probability=0.1),
    "streetlamp": ProceduralProp(street.build_streetlamp, probability=0.5),
    "person": ProceduralProp(street.build_person, probability=0.0),
    "lamp": ProceduralProp(furniture.build_table_lamp, probability=0.5),
    "prop": ProceduralProp(furniture.build_generic_prop, probability=0.25),
}
SMALL_PROP_ROLES = ("trinket", "fitting")


def sample_prop(sampler: SceneSampler, role: str) -> Prop:
    """Return a random prop of `role`, or a generic one if the role has no mesh and no builder."""
    meshes = sampler.library.meshes_by_role[role]
    procedural = PROCEDURAL_PROPS.get(role)
    if procedural is not None and (not meshes or sampler.sample_bool(procedural.probability)):
        return procedural.build(sampler)
    if not meshes:
        return furniture.build_generic_prop(sampler, scale=0.3 if role in SMALL_PROP_ROLES else 1)
    mesh = sampler.choose_item(meshes)
    scale = sampler.sample_uniform(0.93, 1.07)
    tint = sampler.materials.sample_tint()
    width, depth, height = (sampler.library.mesh_sizes[mesh] * scale).tolist()
    return Prop(width, depth, height, mesh=mesh, mesh_scale=scale, mesh_tint=tint)
