"""What RViz receives on `markers`."""

import math

from geometry_msgs.msg import PoseWithCovarianceStamped
from harness import LATCHED, grid, pose, room
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray


def in_namespace(arrays, namespace):
    return [marker for array in arrays[-1:] for marker in array.markers if marker.ns == namespace]


def status(arrays):
    return " ".join(" ".join(marker.text for marker in in_namespace(arrays, "status")).split())


def is_drawn_at(arrays, namespace, x, y):
    drawn = [point for marker in in_namespace(arrays, namespace) for point in marker.points]
    return any(math.dist((point.x, point.y), (x, y)) < 0.03 for point in drawn)


def test_a_user_with_no_robot_is_told_each_step_and_sees_each_click(client):
    client.start()
    drawn = client.collect(MarkerArray, "markers", LATCHED)
    static_tf = client.collect(TFMessage, "tf_static", LATCHED)
    client.wait(lambda: "Waiting for a map" in status(drawn))
    client.wait(lambda: static_tf)
    assert static_tf[0].transforms[0].header.frame_id == "map"

    client.publish("map", grid(room((3, 3.15, 0, 3))), LATCHED)
    client.publish("goal_pose", pose(5, 1))
    client.wait(lambda: "2D Pose Estimate" in status(drawn) and is_drawn_at(drawn, "goal", 5, 1))

    start = PoseWithCovarianceStamped(header=pose(1, 1).header)
    start.pose.pose = pose(1, 1).pose
    client.publish("initialpose", start)
    client.wait(lambda: " ms" in status(drawn) and is_drawn_at(drawn, "path", 5, 1))
    assert is_drawn_at(drawn, "start", 1, 1)
    wipe, *markers = drawn[-1].markers
    assert wipe.action == Marker.DELETEALL
    assert len({(marker.ns, marker.id) for marker in markers}) == len(markers)
    # RViz warns of each of these, or draws the marker wrongly.
    for marker in markers:
        assert marker.header.frame_id == "map" and marker.pose.orientation.w == 1
        assert marker.scale.x > 0 and marker.color.a == 1
        assert marker.points or marker.type != Marker.LINE_LIST

    client.publish("goal_pose", pose(3.07, 1))
    client.wait(lambda: "the goal is in a wall" in status(drawn))
    assert not in_namespace(drawn, "path")


def test_a_late_listener_gets_the_view_and_a_robots_tf_tree_is_left_alone(client):
    client.start().with_world(room())
    assert client.plan_to(5, 1).poses
    static_tf = client.collect(TFMessage, "tf_static", LATCHED)
    drawn = client.collect(MarkerArray, "markers", LATCHED)
    client.wait(lambda: is_drawn_at(drawn, "path", 5, 1))
    client.robot = (2, 1)
    client.wait(lambda: is_drawn_at(drawn, "start", 2, 1))
    assert not static_tf
