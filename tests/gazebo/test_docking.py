"""The car docks between two boxes, with a straight final approach."""

import math
from itertools import takewhile

import pytest
from simulation import SIM, Simulation
from test_car import reaches

EAST, WEST = 0.0, math.pi
DOCKS = [(8.0, 0.8, EAST), (11.2, 4.0, EAST), (5.1, 7.2, EAST), (0.8, 2.95, WEST)]
# In this order, each dock is approached from several places.
TEN_VISITS = [0, 1, 2, 3, 0, 2, 1, 3, 1, 0]
# The car is 0.4 m wide, and the gap between a dock's boxes 0.8 m.
BOX_OFFSET, BOX_LENGTH, BOX_WIDTH = 0.55, 0.9, 0.3


@pytest.fixture
def sim(ros, tmp_path):
    params = tmp_path / "docking.yaml"
    setting = "    final_approach_distance: 1.2\n"
    text = (SIM / "car.yaml").read_text()
    params.write_text(text.replace("    allow_reverse", setting + "    allow_reverse"))
    simulation = Simulation(tmp_path, "car.sdf", params)
    yield simulation
    simulation.close()


def docks_straight(car, x, y, yaw):
    """Whether the car arrives, and stays within 2 cm of the dock's axis on its last metre."""
    if not reaches(car, x, y, yaw):
        return False
    last_stretch = takewhile(lambda point: math.dist(point, (x, y)) < 1.0, car.trail[::-1])
    offset = max(abs(point[1] - y) for point in last_stretch)
    print(f", at most {offset:.3f} m from the axis", end="")
    return offset <= 0.02


@pytest.mark.parametrize(
    "visits", [[0], pytest.param(TEN_VISITS, marks=pytest.mark.long)], ids=["once", "ten"]
)
def test_the_car_docks_on_a_straight_without_contact(sim, visits):
    car = sim.robot()
    for number, (x, y, yaw) in enumerate(DOCKS):
        middle = x + 0.35 * math.cos(yaw)
        for side, offset in [("left", BOX_OFFSET), ("right", -BOX_OFFSET)]:
            sim.spawn_box(middle, y + offset, BOX_LENGTH, BOX_WIDTH, name=f"{side}_{number}")
    docked = sum(docks_straight(car, *DOCKS[number]) for number in visits)
    print(f"\n{docked} of {len(visits)} dockings, {car.contacts} contacts")
    assert (docked, car.contacts) == (len(visits), 0), car.logs()
