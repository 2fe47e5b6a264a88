"""Streetlamps, trees, props and traffic along one side of a street.

In a curb's frame, x runs along the curb, the road is at y > 0 and the sidewalk at y < 0.
"""

import math
from typing import NamedTuple

import numpy as np

from ...sampling import SceneSampler
from ...stage import Actor, DynamicScene
from ..builder import Lamp, LocalFrame
from ..intervals import center_interval
from ..props import sample_prop
from ..structures import add_railing
from .district import DistrictConfig
from .vegetation import add_plant

CURB_HEIGHT = 0.12  # meters
STREETLAMP_RANGE = 25  # meters along x and y within which a streetlamp contributes light
MAX_SIDEWALK_PROP_SIZE = 2.6  # meters; larger props would block the sidewalk
# The minimum widths, in meters, that each feature of a street requires.
MIN_SIDEWALK_WIDTH_FOR_PROPS = 0.5  # beside a narrower sidewalk, props are at road level
MIN_SIDEWALK_WIDTH_FOR_TREES = 1.4
MIN_ROAD_HALF_WIDTH_FOR_PARKING = 2.6
MIN_ROAD_HALF_WIDTH_FOR_TRAFFIC = 4.4


class Lane(NamedTuple):
    curb_distance: float  # meters from the curb to the lane's center
    speed: float  # meters per second
    car_spacing: float  # meters between the centers of consecutive cars
    occupancy: float  # the probability of a car at each position; negative for an empty lane


def add_roadside_objects(
    sampler: SceneSampler,
    scene: DynamicScene,
    curb_frame: LocalFrame,
    *,
    length: float,
    district: DistrictConfig,
) -> None:
    """Add lamps, trees, props, pedestrians and cars along x from 0 to `length`."""
    sidewalk_width = district.sidewalk_width
    _add_streetlamps(sampler, curb_frame, length)
    if sidewalk_width > MIN_SIDEWALK_WIDTH_FOR_TREES and sampler.sample_bool(0.45):
        _add_street_trees(sampler, curb_frame, length)
    if sampler.sample_bool(0.12):
        add_railing(sampler, curb_frame.create_frame(y=-0.1), length=min(length, 30))

    sidewalk_z = CURB_HEIGHT if sidewalk_width > MIN_SIDEWALK_WIDTH_FOR_PROPS else 0.0
    sidewalk_frame = curb_frame.create_frame(z=sidewalk_z)
    _add_sidewalk_props(sampler, sidewalk_frame, length=length, width=sidewalk_width)
    scene.actors += _sample_pedestrians(
        sampler, sidewalk_frame, length=length, width=sidewalk_width
    )
    for lane in _sample_lanes(sampler, district.road_half_width):
        scene.actors += _sample_cars(sampler, curb_frame, length=length, lane=lane)


def _add_streetlamps(sampler: SceneSampler, curb_frame: LocalFrame, length: float) -> None:
    streetlamp = sample_prop(sampler, "streetlamp")
    light_z = max(2.5, streetlamp.height - 0.4)
    first_x = sampler.sample_uniform(0, 10)
    spacing = sampler.sample_uniform(12, 25)
    for x in np.arange(first_x, length, spacing):
        streetlamp.add_to_scene(curb_frame.create_frame(x=x, y=-0.3))
        center = curb_frame.transform_point(x=x, y=0.7, z=light_z)
        lit_x = center_interval(center[0], STREETLAMP_RANGE)
        lit_y = center_interval(center[1], STREETLAMP_RANGE)
        lamp = Lamp(
            center=center,
            half_extent=(0.2, 0.2, 0.2),
            color=(30, 22, 12),
            direction=(0, 0, -0.5),
            bounds=(*lit_x, *lit_y),
        )
        curb_frame.scene.lamps.append(lamp)


def _add_street_trees(sampler: SceneSampler, curb_frame: LocalFrame, length: float) -> None:
    first_x = sampler.sample_uniform(0, 6)
    spacing = sampler.sample_uniform(6, 14)
    for x in np.arange(first_x, length, spacing):
        add_plant(sampler, curb_frame.create_frame(x=x, y=-0.7), "tree")


def _add_sidewalk_props(
    sampler: SceneSampler, sidewalk_frame: LocalFrame, *, length: float, width: float
) -> None:
    props_per_meter = sampler.sample_log_uniform(0.02, 0.25)
    for _ in range(int(length * props_per_meter)):
        role = sampler.choose_item(["street", "street", "plant"])
        prop = sample_prop(sampler, role)
        if max(prop.width, prop.depth) < MAX_SIDEWALK_PROP_SIZE:
            prop_frame = sidewalk_frame.create_frame(
                x=sampler.sample_uniform(0, length),
                y=-sampler.sample_uniform(0, width),
                yaw=sampler.sample_angle(),
            )
            prop.add_to_scene(prop_frame)


def _sample_pedestrians(
    sampler: SceneSampler, sidewalk_frame: LocalFrame, *, length: float, width: float
) -> list[Actor]:
    """Return people who walk along +x."""
    pedestrians = []
    pedestrians_per_meter = sampler.sample_log_uniform(0.005, 0.15)
    for _ in range(int(length * pedestrians_per_meter)):
        curb_distance = sampler.sample_uniform(0.2, 0.8) * width
        pedestrian = Actor(
            prop=sample_prop(sampler, "person"),
            start_frame=sidewalk_frame.create_frame(y=-curb_distance, yaw=-math.pi / 2),
            speed=sampler.sample_uniform(0.9, 1.6),
            path_length=length,
            initial_distance=sampler.sample_uniform(0, length),
        )
        pedestrians.append(pedestrian)
    return pedestrians


def _sample_lanes(sampler: SceneSampler, road_half_width: float) -> list[Lane]:
    """Return the parking lane and the traffic lane of one half of the road, each if it fits."""
    parking_lane = Lane(
        curb_distance=1.1, speed=0.0, car_spacing=5.8, occupancy=sampler.sample_uniform(-0.1, 0.8)
    )
    traffic_lane = Lane(
        curb_distance=road_half_width - 1.1,
        speed=sampler.sample_uniform(4, 11),
        car_spacing=13,
        occupancy=sampler.sample_uniform(-0.2, 0.5),
    )
    lanes = []
    if road_half_width > MIN_ROAD_HALF_WIDTH_FOR_PARKING:
        lanes.append(parking_lane)
    if road_half_width > MIN_ROAD_HALF_WIDTH_FOR_TRAFFIC:
        lanes.append(traffic_lane)
    return lanes


def _sample_cars(
    sampler: SceneSampler, curb_frame: LocalFrame, *, length: float, lane: Lane
) -> list[Actor]:
    """Return the cars of `lane`, which face +x."""
    cars = []
    lane_frame = curb_frame.create_frame(y=lane.curb_distance, yaw=-math.pi / 2)
    max_car_length = lane.car_spacing - 0.2
    for x in np.arange(3, length - lane.car_spacing / 2, lane.car_spacing).tolist():
        prop = sample_prop(sampler, "car")
        if prop.depth < max_car_length and sampler.sample_bool(lane.occupancy):
            car = Actor(prop, lane_frame, speed=lane.speed, path_length=length, initial_distance=x)
            cars.append(car)
    return cars
