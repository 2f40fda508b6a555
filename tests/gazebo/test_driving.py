"""The closed loop. `-m "not long"` is the short set."""

import math
import random

import numpy as np
import pytest
from geometry_msgs.msg import Twist, Vector3
from harness import points
from nav_msgs.msg import Odometry
from scipy.ndimage import distance_transform_edt
from simulation import SIM, Simulation


@pytest.fixture
def sim(ros, tmp_path):
    simulation = Simulation(tmp_path)
    yield simulation
    simulation.close()


def seeded_goals(count):
    """Anywhere in the building that is 0.45 m from a wall."""
    _, size, _, pixels = (SIM / "warehouse.pgm").read_bytes().split(b"\n", 3)
    free = np.frombuffer(pixels, np.uint8).reshape(-1, int(size.split()[0]))[::-1] > 0
    spots = np.argwhere(distance_transform_edt(free) >= 9)[:, ::-1] * 0.05 - 0.175
    return random.Random(7).sample(spots.tolist(), count)


@pytest.mark.parametrize("count", [2, pytest.param(20, marks=pytest.mark.long)])
def test_seeded_goals_are_reached_without_contact(sim, count):
    robot = sim.robot()
    odometry = robot.collect(Odometry, "odom")
    reached = sum(robot.drives_to(goal) for goal in seeded_goals(count))
    print(f"\n{reached} of {count} goals reached, {robot.contacts} contacts")
    assert (reached, robot.contacts) == (count, 0), robot.logs()
    assert odometry[-1].child_frame_id == "base_link"


def test_driving_into_a_wall_is_detected(sim):
    robot = sim.robot(follower=False)
    robot.node.create_timer(
        0.1, lambda: robot.publish("cmd_vel", Twist(linear=Vector3(x=-0.3)), wait=False)
    )
    assert robot.happens(lambda: robot.contacts, 20)
    assert robot.trail[-1][0] == pytest.approx(0.2, abs=0.03)


def test_a_box_across_the_route_is_driven_round(sim):
    robot = sim.robot()
    # The pause keeps the robot from reaching the spot before the box does.
    sim.control(pause=True)
    assert points(robot.plan_to(8, 0.8))[:, 1].max() < 1.2
    sim.spawn_box(4.5, 0.8, 0.5, 1.4)
    sim.control(pause=False)
    assert robot.arrives((8, 0.8)) and not robot.contacts, robot.logs()
    assert max(y for _, y in robot.trail) > 2.4


def test_a_robot_whose_corridor_is_blocked_turns_once_and_arrives(sim):
    robot = sim.robot()
    # The way round takes many times this long, and the box is out of sight from there.
    assert robot.set("obstacle_lifetime", 2).successful
    sim.control(pause=True)
    assert points(robot.plan_to(8, 0.8))[:, 1].max() < 1.2
    sim.spawn_box(6.2, 0.8, 0.4, 1.55)
    sim.control(pause=False)
    assert robot.arrives((8, 0.8)) and not robot.contacts, robot.logs()
    left = next(n for n, (_, y) in enumerate(robot.trail) if y > 2.4)
    forwards = np.diff([x for x, _ in robot.trail[:left:10]])
    forwards = forwards[abs(forwards) > 0.1] > 0
    assert forwards[0] and np.count_nonzero(np.diff(forwards)) in (1, 2), robot.trail[::25]
    assert min(y for x, y in robot.trail[left:] if x < 6.4) > 2


@pytest.mark.parametrize("obstacle", ["table", "low box"])
def test_what_only_the_camera_sees_is_driven_round(sim, obstacle):
    robot = sim.robot()
    # The goal is right behind it, so the robot turns in when the camera has long lost sight of it.
    if obstacle == "table":
        sim.spawn_table(1.0, 3.0, 0.6)
    else:
        sim.spawn_box(1.0, 3.0, 0.6, 0.6, height=0.12)
    assert robot.drives_to((1.0, 3.85)) and not robot.contacts, robot.logs()
    assert max(abs(x - 1.0) for x, y in robot.trail if abs(y - 3.0) < 0.3) > 0.5


def test_a_robot_goes_round_the_block_to_obey_a_one_way_aisle(sim, tmp_path):
    robot, file = sim.robot(), tmp_path / "zones.yaml"
    aisle = [[2, 0], [6.5, 0], [6.5, 1.6], [2, 1.6]]
    file.write_text(f"zones: [{{name: westward, polygon: {aisle}, one_way: {math.pi}}}]")
    assert robot.set("zones_file", str(file)).successful
    assert robot.drives_to((7.5, 0.8)), robot.logs()
    there = len(robot.trail)
    assert robot.drives_to((0.8, 0.8)) and not robot.contacts, robot.logs()
    assert min(y for x, y in robot.trail[:there] if 2.2 < x < 6.3) > 2.2
    assert max(y for _, y in robot.trail[there:]) < 1.6


@pytest.mark.long
def test_it_waits_at_a_blocked_doorway_until_the_box_is_gone(sim):
    robot = sim.robot()
    sim.spawn_box(8.9, 4, 0.2, 1.1)
    robot.head_for((11, 4))
    assert robot.happens(lambda: robot.paths and not robot.paths[-1].poses and robot.is_still(), 60)
    stopped_at = robot.trail[-1]
    assert not robot.happens(lambda: math.dist(robot.trail[-1], stopped_at) > 0.05, 10)
    assert robot.reports["goal"]["status"] == "no_valid_path"
    sim.remove("box")
    assert robot.arrives((11, 4)) and not robot.contacts, robot.logs()


@pytest.mark.long
def test_a_robot_5_cm_from_a_wall_gets_out_and_a_second_goes_its_own_way(sim):
    first, second = sim.robot(), sim.robot("second", at=(11.75, 1.0, 0.0))
    first.head_for((1, 7))
    second.head_for((9.7, 7))
    assert first.arrives((1, 7)) and second.arrives((9.7, 7)), second.logs()
    assert not first.contacts and not second.contacts
    assert "leads the robot out of blocked cells" in second.planner.log()


@pytest.mark.long
def test_planning_goes_on_after_a_pause_and_a_reset(sim):
    robot = sim.robot()
    robot.head_for((7.5, 0.8))
    assert robot.happens(lambda: robot.trail[-1][0] > 2, 20)
    sim.control(pause=True)
    robot.wait(lambda: sim.paused)
    # Three replans take longer than max_pose_age.
    assert all(robot.next_path().poses for _ in range(3))
    sim.control(pause=False)
    assert robot.arrives((7.5, 0.8))

    before = sim.time
    sim.control(reset={"all": True})
    robot.wait(lambda: sim.time < before and robot.trail[-1][0] < 2)
    assert robot.drives_to((1, 5)) and not robot.contacts, robot.logs()
    assert "the clock has gone back" in robot.planner.log()
