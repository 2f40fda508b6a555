"""A robot that steers, and reverses."""

import math

import pytest
from harness import pose
from simulation import Simulation

UP, BACK, DOWN = math.pi / 2, math.pi, -math.pi / 2
IN_THE_GAP = (11.68, 3.7, UP)
# The fourth faces out of the dead end, and the sixth out of a corner.
POSES = [
    (5.0, 0.8, BACK),
    (4.0, 2.95, 0.0),
    (1.0, 5.0, DOWN),
    (5.0, 7.2, BACK),
    (7.6, 5.0, 1.0),
    (11.3, 0.7, 2.4),
    IN_THE_GAP,
    (9.6, 7.0, DOWN),
    (4.0, 5.05, BACK),
    (0.8, 0.8, 0.0),
]


@pytest.fixture
def sim(ros, tmp_path):
    simulation = Simulation(tmp_path, "car.sdf", "car.yaml")
    yield simulation
    simulation.close()


def reaches(car, x, y, yaw):
    def errors():
        return math.dist(car.trail[-1], (x, y)), abs(math.remainder(car.yaw - yaw, math.tau))

    car.publish("goal_pose", pose(x, y, yaw))
    has_arrived = car.happens(
        lambda: (
            max(errors()) <= 0.25 and car.is_still() and car.reports["goal"]["status"] == "reached"
        ),
        120,
    )
    print("\n{:.3f} m and {:.3f} rad off".format(*errors()), end="")
    return has_arrived


@pytest.mark.parametrize(
    "poses", [[IN_THE_GAP], pytest.param(POSES, marks=pytest.mark.long)], ids=["parking", "ten"]
)
def test_the_car_reaches_its_poses_without_contact(sim, poses):
    car = sim.robot()
    # The gap is 1.3 m long, and the car 0.7.
    for name, y in [("behind", 2.9), ("ahead", 4.9)]:
        sim.spawn_box(11.75, y, 0.5, 0.7, name=name)
    reached = sum(reaches(car, *goal) for goal in poses)
    print(f"\n{reached} of {len(poses)} poses reached, {car.contacts} contacts")
    assert (reached, car.contacts) == (len(poses), 0), car.logs()
