"""TF and time."""

import math

import pytest
from harness import LATCHED, grid, points, pose, room, transforms, yaw_of
from rosgraph_msgs.msg import Clock


def test_a_goal_in_another_frame_is_transformed_once(client):
    client.start().with_world(room())
    client.publish("tf_static", transforms(("map", "odom", 3, 1, math.pi / 2)), LATCHED)
    client.publish("goal_pose", pose(2, -1, frame="odom"))
    path = client.next_path(len)
    assert points(path)[-1] == pytest.approx((4, 3))
    assert yaw_of(path.poses[-1].pose.orientation) == pytest.approx(math.pi / 2)
    client.publish("tf_static", transforms(("map", "odom", 0, 2)))
    client.next_path()
    assert points(client.next_path())[-1] == pytest.approx((4, 3))


def test_the_robot_is_found_through_any_chain_even_dated_ahead_and_reparented(client):
    def play():
        ahead = client.now()
        ahead.sec += 1
        client.publish(
            "tf", transforms(("map", "odom", 1, 0, math.pi / 2), stamp=ahead), wait=False
        )
        client.publish("tf", transforms(("odom", "floor", 2, 0), stamp=client.now()), wait=False)

    client.start().with_world(room())
    client.robot = None
    client.node.create_timer(0.05, play)
    client.publish("tf_static", transforms(("floor", "base_link", 0, -0.5)), LATCHED)
    client.publish("goal_pose", pose(5, 1))
    client.next_path(lambda p: len(p) and math.dist(p[0], (1.5, 2)) < 1e-9)


def test_an_unknown_frame_stops_the_robot_and_lists_the_known_ones(client):
    client.start().with_world(room()).plan_to(5, 1)
    client.publish("goal_pose", pose(1, 3, frame="kitchen"))
    client.next_path(lambda p: not len(p))
    message = client.wait_for_status("goal", "waiting_for_transform")
    assert "kitchen" in message and "base_link, map" in message
    assert message in client.planner.log()


def test_an_empty_frame_or_a_leading_slash_is_the_global_frame(client):
    client.start().with_world(room())
    assert client.plan_to(5, 1, frame="").poses
    assert client.plan_to(5, 3, frame="/map").poses


def test_a_goal_waits_for_the_map_and_then_for_tf(client):
    client.start().publish("goal_pose", pose(5, 1))
    assert '"map"' in client.wait_for_status("goal", "waiting_for_map")
    client.publish("map", grid(room()))
    assert "base_link" in client.wait_for_status("goal", "waiting_for_transform")
    client.robot = (1, 1)
    assert client.wait(lambda: client.paths)[0].poses


def test_a_stale_pose_stops_the_robot_until_tf_is_back(client):
    client.start().with_world(room()).plan_to(5, 1)
    client.robot = None
    client.next_path(lambda p: not len(p))
    assert " s old" in client.wait_for_status("goal", "stale_pose")
    client.robot = (2, 2)
    client.next_path(len)


def test_bad_transforms_are_refused_and_the_good_one_stays(client):
    client.start().with_world(room())
    future = client.now()
    future.sec += 3600
    client.publish("tf", transforms(("map", "base_link", 3, 3), stamp=future))
    client.wait_for_log("far in the future")
    client.publish("tf", transforms(("map", "base_link", math.nan, 3), stamp=client.now()))
    client.wait_for_log("not finite")
    client.publish("tf", transforms(("base_link", "map", 3, 3), stamp=client.now()))
    client.wait_for_log("cycle")
    assert points(client.plan_to(5, 1))[0].tolist() == [1, 1]


def test_sim_time_stamps_paths_and_survives_a_reset(client):
    def tick():
        client.sim_time += 0.02
        client.publish("/clock", Clock(clock=client.now()), wait=False)

    client.start(use_sim_time=True).wait_for_status("robot", "waiting_for_clock")
    client.sim_time = 100.0
    client.node.create_timer(0.02, tick)
    client.with_world(room()).publish("tf_static", transforms(("map", "dock", 5, 1)), LATCHED)
    goal = pose(0, 0, frame="dock")
    goal.header.stamp = client.node.get_clock().now().to_msg()
    client.publish("goal_pose", goal)
    assert 100 <= client.next_path(len).header.stamp.sec < 200

    client.sim_time, client.robot = 0.0, (1, 3)
    assert client.next_path(lambda p: len(p) and p[0][1] == 3).header.stamp.sec < 50
    client.publish("goal_pose", pose(0, 2, frame="dock"))
    client.next_path(lambda p: len(p) and p[-1][1] == 3)
