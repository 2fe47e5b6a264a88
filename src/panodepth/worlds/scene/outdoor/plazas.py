"""Objects on open paved ground."""

from ...sampling import SceneSampler
from ...stage import DynamicScene
from ..builder import LocalFrame
from ..structures import add_canopy, add_railing, add_steps

# The relative frequency of each kind of object. "structure" is a terrace or a canopy; every other
# key is a role for `add_random_prop`.
OBJECT_WEIGHTS = {"street": 4, "person": 4, "tree": 2, "bush": 3, "streetlamp": 2, "structure": 1.5}
MIN_OBJECT_DISTANCE = 2  # meters from the origin, which stays free for the camera


def add_plaza_objects(
    sampler: SceneSampler, scene: DynamicScene, *, radius: float, count: int
) -> None:
    """Add `count` objects in total, within `radius` meters of the scene's origin."""
    for _ in range(count):
        radial_frame = scene.create_frame(yaw=sampler.sample_angle())
        frame = radial_frame.create_frame(
            x=sampler.sample_uniform(MIN_OBJECT_DISTANCE, radius), yaw=sampler.sample_angle()
        )
        kind = sampler.choose_weighted_item(OBJECT_WEIGHTS)
        if kind != "structure":
            scene.add_random_prop(sampler, kind, frame)
        elif sampler.sample_bool(0.5):
            add_terrace(
                sampler,
                frame,
                width=sampler.sample_uniform(2, 7),
                height=sampler.sample_uniform(0.35, 1.6),
            )
        else:
            add_canopy(
                sampler,
                frame,
                length=sampler.sample_uniform(3, 12),
                width=sampler.sample_uniform(2.5, 7),
                height=sampler.sample_uniform(2.6, 5),
            )


def add_terrace(sampler: SceneSampler, frame: LocalFrame, *, width: float, height: float) -> None:
    """Add steps that ascend along +x from the origin of `frame` to a platform."""
    paving = sampler.materials.sample_paving()
    steps_length = add_steps(
        frame,
        width=width,
        rise=height,
        tread_depth=0.33,
        riser_material=paving,
        tread_material=paving,
    )
    platform_x_range = (steps_length, steps_length + sampler.sample_uniform(1.5, 5))
    frame.add_box(x=platform_x_range, y=(0, width), z=(0, height), material=paving)
    if sampler.sample_bool(0.5):
        add_railing(sampler, frame.create_frame(y=0.05), length=steps_length, rise=height)
