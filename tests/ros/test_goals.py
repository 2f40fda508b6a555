"""Goals in, paths out, and each way in which that fails."""

import math
import signal

import numpy as np
import pytest
from geometry_msgs.msg import PoseWithCovarianceStamped, Quaternion
from harness import ROOT, blocked_cells, grid, is_free, length, points, pose, room, slow_map, yaw_of
from std_srvs.srv import Trigger

WALL = room((3, 3.2, 0, 3))
PILLAR = room((2.5, 3.5, 1.5, 2.5))


@pytest.mark.parametrize("client", ["", "/fleet/robot_1"], indirect=True)
def test_a_goal_gets_a_free_path_from_the_robot_with_or_without_a_namespace(client):
    path = client.start().with_world(WALL, robot=(1.01, 1.02)).plan_to(5.03, 1.04, yaw=1.0)
    assert path.header.frame_id == "map"
    assert points(path)[[0, -1]].tolist() == [[1.01, 1.02], [5.03, 1.04]]
    assert yaw_of(path.poses[-1].pose.orientation) == pytest.approx(1.0)
    assert is_free(path, blocked_cells(WALL))
    assert 6.2 < length(path) < 7.3


def test_topics_can_be_remapped(client):
    client.start("-r", "goal_pose:=target").with_world(WALL).publish("target", pose(5, 1))
    assert len(client.next_path().poses) > 100


def test_initialpose_is_the_start_only_until_tf_is_heard(client):
    client.start(map_file=ROOT / "config/sim/warehouse.yaml")
    start = PoseWithCovarianceStamped()
    start.pose.pose = pose(1, 3).pose
    client.publish("initialpose", start)
    assert points(client.plan_to(11, 7))[0].tolist() == [1, 3]
    client.robot = (1.0, 5.0)
    client.next_path(lambda p: len(p) and p[0].tolist() == [1, 5])


@pytest.mark.parametrize(
    ("robot", "goal", "status"),
    [
        ((-1, 1), (1, 3), "start_outside_map"),
        ((1, 1), (6.001, 1), "goal_outside_map"),
        ((1, 1), (1e30, 1), "goal_outside_map"),
        ((1, 1), (math.nan, 1), "goal_outside_map"),
        ((3, 2), (1, 3), "start_occupied"),
        ((1, 1), (3, 2), "goal_occupied"),
        ((1, 1), (5, 2), "no_valid_path"),
    ],
)
def test_a_failure_gives_one_empty_path_and_one_log_line(client, robot, goal, status):
    client.start().with_world(room((2, 4, 0, 4)), robot)
    assert not client.plan_to(*goal).poses
    assert client.wait_for_status("goal", status)
    assert len(client.paths) == 1
    assert client.planner.log().count(f"{status}: ") == 1
    client.robot = (1, 1)
    client.publish("goal_pose", pose(1, 3))
    client.next_path(len)


def test_a_search_times_out_and_a_new_goal_interrupts_one(client):
    client.start(max_planning_time=0.001, landmarks=0, inflation_radius=1.0)
    client.with_world(slow_map(), robot=(0.7, 0.7))
    assert not client.plan_to(100, 198.8).poses
    assert "max_planning_time" in client.wait_for_status("goal", "timeout")
    client.call(Trigger, "cancel_goal")
    client.wait_for_status("goal", "cancelled")
    client.set("max_planning_time", 0)
    client.publish("goal_pose", pose(100, 198.8))
    client.service(Trigger, "clear_obstacles")
    client.get("smooth")
    client.publish("goal_pose", pose(5, 0.7))
    assert points(client.next_path(len))[-1].tolist() == [5, 0.7]


def test_a_robot_on_a_blocked_path_stops_while_a_slow_search_finds_another(client):
    client.start(max_planning_time=0, landmarks=0, inflation_radius=1.0, max_pose_age=0)
    with_short_cut = slow_map()
    with_short_cut[:, 1990:2010] = 0
    assert client.with_world(with_short_cut, robot=(100, 0.7)).plan_to(100, 198.8).poses
    client.publish("map", grid(slow_map()))
    client.next_path(lambda p: not len(p))
    client.wait_for_log("the robot is stopped until it has a new path")
    assert "no_valid_path" not in client.planner.log()


def test_a_blocked_goal_gets_the_nearest_point_and_says_so(client):
    end = points(client.start().with_world(PILLAR).plan_to(2.4, 2.025))[-1]
    assert end == pytest.approx((2.275, 2.025))
    client.wait_for_log("0.12 m from the goal")
    client.robot = tuple(end)
    assert "0.12 m from the goal" in client.wait_for_status("goal", "reached")


def test_a_robot_in_the_inscribed_band_is_led_out(client):
    path = client.start().with_world(WALL, robot=(2.925, 1.025)).plan_to(1, 3)
    assert (np.diff(points(path)[:4, 0]) < 0).all()
    path.poses = path.poses[3:]
    assert is_free(path, blocked_cells(WALL))


def test_a_zero_quaternion_is_any_heading_and_a_nan_one_is_refused(client):
    client.start().with_world(room())
    goal = pose(3, 3)
    goal.pose.orientation = Quaternion(w=0.0)
    client.publish("goal_pose", goal)
    orientations = [p.pose.orientation for p in client.next_path().poses]
    assert all(math.hypot(q.x, q.y, q.z, q.w) == pytest.approx(1) for q in orientations)
    assert yaw_of(orientations[-1]) == pytest.approx(math.pi / 4)
    goal.pose.orientation.w = math.nan
    client.publish("goal_pose", goal)
    client.next_path(lambda p: not len(p))
    assert "pose.orientation" in client.wait_for_status("goal", "bad_goal")


def test_the_path_is_sent_again_from_the_robot_until_it_arrives(client):
    client.start().with_world(room()).plan_to(5, 1)
    client.robot = (2.0, 1.1)
    client.next_path(lambda p: p[0].tolist() == [2, 1.1])
    client.robot = (4.9, 1.0)
    client.wait_for_status("goal", "reached")
    assert not client.call(Trigger, "cancel_goal").success
    stops = [not path.poses for path in client.paths_before_one_to(1, 3)]
    assert stops[-1] and stops.count(True) == 1


def test_cancel_stops_the_robot(client):
    client.start().with_world(room()).plan_to(5, 1)
    assert client.call(Trigger, "cancel_goal").success
    assert not client.paths_before_one_to(1, 3)[-1].poses


def test_a_jittering_robot_keeps_its_side_of_a_pillar_and_a_strayed_one_does_not(client):
    def passes_above(path):
        return points(path)[:, 1].max() > 2.5

    client.start().with_world(PILLAR, robot=(1, 2.025))
    side = passes_above(client.plan_to(5, 2))
    for y in (1.975, 1.925, 2.075):
        client.robot = (1, y)
        assert passes_above(client.next_path(lambda p, y=y: p[0][1] == y)) == side
    client.robot = (1, 0.5 if side else 3.5)
    assert passes_above(client.next_path(lambda p: p[0][1] == client.robot[1])) != side


def test_it_stops_at_a_closed_way_resumes_and_takes_a_shortcut(client):
    assert length(client.start().with_world(WALL).plan_to(5, 1)) > 6
    client.publish("map", grid(room((3, 3.2, 0, 4))))
    client.next_path(lambda p: not len(p))
    client.publish("map", grid(WALL))
    assert length(client.next_path(len)) > 6
    client.publish("map", grid(room((3, 3.2, 2, 3))))
    assert length(client.next_path(lambda p: len(p) < 90)) == pytest.approx(4)


def test_a_panic_on_any_thread_stops_the_robot_and_ends_the_process(client):
    client.start(program="panicking_node").with_world(room()).plan_to(5, 1)
    client.processes.remove(client.planner)
    client.planner.popen.stdin.close()
    client.wait(lambda: not client.paths[-1].poses)
    assert client.planner.popen.wait(10) != 0
    assert "standard input has ended" in client.planner.log()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_shutdown_stops_the_robot_and_exits_0(client, how):
    client.start().with_world(room()).plan_to(5, 1)
    client.planner.popen.send_signal(how)
    client.wait(lambda: not client.paths[-1].poses)
    assert client.planner.popen.wait(10) == 0
