"""Cars, people and streetlamps. As in `Prop.add_part`, x and y are fractions, z meters."""

from ...materials import SCREEN
from ...sampling import SceneSampler
from ..builder import Material
from .prop import Prop

TIRE_MATERIAL = Material(0.02, 0.02, 0.02)


def build_car(sampler: SceneSampler) -> Prop:
    materials = sampler.materials
    car = Prop(
        width=1.8, depth=sampler.sample_uniform(3.8, 5), height=sampler.sample_uniform(1.4, 1.9)
    )
    sample_color = sampler.choose_item(
        [materials.sample_any_color, materials.sample_white_color, materials.sample_neutral_color]
    )
    color = sample_color()
    paint = Material(*color, specular=0.06)
    body_z_range = (0.2, 1)
    window_z_range = (0.6, car.height - 0.03)
    roof_z_range = (car.height - 0.15, car.height)
    car.add_part(paint, z=body_z_range, shape="cushion")
    car.add_part(SCREEN, x=(0.05, 0.95), y=(0.08, 0.72), z=window_z_range, shape="cushion")
    car.add_part(paint, x=(0.13, 0.87), y=(0.15, 0.63), z=roof_z_range, shape="cushion")
    for wheel_x_range in (0, 0.14), (0.86, 1):
        for wheel_y_range in (0.1, 0.25), (0.73, 0.88):
            car.add_part(TIRE_MATERIAL, x=wheel_x_range, y=wheel_y_range, z=(0, 0.65), shape="ball")
    return car


def build_person(sampler: SceneSampler) -> Prop:
    person = Prop(width=0.5, depth=0.26, height=sampler.sample_uniform(1.55, 1.9))
    leg_cloth = sampler.materials.sample_cloth()
    coat_cloth = sampler.materials.sample_cloth()
    head_material = Material(*sampler.materials.sample_wood_color())
    hip_height = 0.52 * person.height
    neck_height = 0.86 * person.height
    leg_z_range = (0, hip_height + 0.1)
    arm_z_range = (hip_height - 0.1, neck_height - 0.04)
    torso_z_range = (hip_height - 0.05, neck_height)
    head_z_range = (neck_height - 0.01, person.height)
    leg_intervals = [(0.17, 0.49), (0.51, 0.83)]
    arm_intervals = [(0, 0.17), (0.83, 1)]
    for leg_x_range, arm_x_range in zip(leg_intervals, arm_intervals, strict=True):
        person.add_part(leg_cloth, x=leg_x_range, y=(0.2, 0.8), z=leg_z_range, shape="cushion")
        person.add_part(coat_cloth, x=arm_x_range, y=(0.3, 0.7), z=arm_z_range, shape="cushion")
    person.add_part(coat_cloth, x=(0.13, 0.87), z=torso_z_range, shape="cushion")
    person.add_part(head_material, x=(0.33, 0.67), y=(0.1, 0.9), z=head_z_range, shape="ball")
    return person


def build_streetlamp(sampler: SceneSampler) -> Prop:
    """Return a pole with an arm along +y. The prop's extents are those of the pole alone."""
    lamp = Prop(width=0.14, depth=0.14, height=sampler.sample_uniform(3.5, 9))
    metal = Material(*sampler.materials.sample_neutral_color())
    lamp.add_part(metal, z=(0, lamp.height), shape="cylinder")
    arm_y_range = (0, sampler.sample_uniform(2, 12))
    lamp.add_part(metal, x=(-0.5, 1.5), y=arm_y_range, z=(lamp.height, lamp.height + 0.12))
    return lamp
