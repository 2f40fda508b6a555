"""Obstacles from laser scans."""

import math

import numpy as np
import pytest
from geometry_msgs.msg import Quaternion
from harness import LATCHED, blocked_cells, is_free, points, pose, room, scan, transforms
from nav_msgs.msg import OccupancyGrid
from std_srvs.srv import Trigger

ROBOT = (1.025, 2.025)


@pytest.fixture
def marks(client):
    """Waits until the lethal cells are exactly those at the given points."""
    costmaps = client.collect(OccupancyGrid, "global_costmap/costmap", LATCHED)

    def lethal():
        return {(x, y) for y, x in np.argwhere(np.reshape(costmaps[-1].data, (80, 120)) == 100)}

    def wait_for(*expected):
        cells = {(int(x * 20), int(y * 20)) for x, y in expected}
        client.wait(lambda: costmaps and lethal() == cells)

    return wait_for


def test_a_seen_obstacle_is_driven_round_until_it_has_gone(client):
    client.start().with_world(room(), ROBOT).plan_to(5, 2.025)
    client.sweep = {"scan": scan(dict.fromkeys(range(-10, 11), 2.0))}
    detour = client.next_path(lambda p: np.ptp(p[:, 1]) > 0.5)
    assert is_free(detour, blocked_cells(room((3, 3.05, 1.7, 2.35))))
    client.sweep = {"scan": scan()}
    client.next_path(lambda p: np.ptp(p[:, 1]) < 0.01)


def test_only_inf_and_valid_ranges_clear_and_never_the_map(client, marks):
    client.start().with_world(room((2, 2.05, 3, 3.05)), ROBOT)
    client.sweep = {"scan": scan({0: 2, 90: 1, 180: 0.1, 10: 2.8})}
    marks((3.025, 2.025), (1.025, 3.025), (2.025, 3.025))
    for number, useless in enumerate([math.nan, -math.inf, 0.0, 11.0]):
        # The moving hit shows that the scan was taken in.
        client.sweep = {"scan": scan({0: useless, 90: 1.1 + number / 10})}
        marks((3.025, 2.025), (1.025, 3.125 + number / 10), (2.025, 3.025))
    client.sweep = {"scan": scan()}
    marks((2.025, 3.025))


def test_two_sensors_of_which_one_is_upside_down_and_one_too_high(client, marks):
    client.start(scan_topics="[front, rear, mast]", max_obstacle_height=1.5)
    client.with_world(room(), ROBOT)
    mounts = transforms(*[("base_link", name, 0.1, 0) for name in ("level", "flipped", "high")])
    mounts.transforms[1].transform.rotation = Quaternion(x=1.0, w=0.0)
    mounts.transforms[2].transform.translation.z = 2.5
    client.publish("tf_static", mounts, LATCHED)
    client.sweep = {
        "front": scan({0: 1}, "level", math.nan),
        "rear": scan({90: 1}, "flipped", math.nan),
        "mast": scan({90: 1}, "high", math.nan),
    }
    client.wait_for_status("sensor mast", "out_of_height")
    marks((2.125, 2.025), (1.125, 1.025))


def test_a_sensor_that_looks_over_an_obstacle_does_not_clear_it(client, marks):
    client.start(scan_topics="[low, high]").with_world(room(), ROBOT)
    for number in range(6):
        client.sweep = {"low": scan({0: 2}), "high": scan({90: 1 + number / 10})}
        marks((3.025, 2.025), (1.025, 3.025 + number / 10))
    client.publish("goal_pose", pose(5, 2.025))
    assert all(np.ptp(points(client.next_path())[:, 1]) > 0.3 for _ in range(3))


def test_a_scan_is_placed_at_its_own_time_and_waits_for_tf(client, marks):
    client.start(transform_tolerance=20).with_world(room(), ROBOT)
    client.robot = None
    before, taken, after = (client.now() for _ in range(3))
    taken.nanosec = after.nanosec = before.nanosec
    taken.sec, after.sec = before.sec + 1, before.sec + 2
    message = scan({0: 1})
    message.header.stamp = taken
    client.publish("tf", transforms(("map", "base_link", 1.025, 1.025), stamp=before))
    # Scans are best effort, so the first may be lost. The bad one behind it shows that it has come.
    for sent in (message, scan(frame="")):
        client.node.create_timer(0.2, lambda sent=sent: client.publish("scan", sent, wait=False))
    client.wait_for_log("frame_id is empty")
    client.publish("tf", transforms(("map", "base_link", 1.025, 3.025), stamp=after))
    marks((2.025, 2.025))


def test_marks_expire_only_while_their_sensor_is_alive(client, marks):
    client.start(obstacle_lifetime=4).with_world(room(), ROBOT)
    client.sweep = {"scan": scan({0: 2})}
    marks((3.025, 2.025))
    client.sweep = None
    client.wait_for_status("sensor scan", "silent")
    client.sweep = {"scan": scan({90: 1}, rest=math.nan)}
    marks((3.025, 2.025), (1.025, 3.025))
    marks((1.025, 3.025))
    client.sweep = None
    client.wait_for_status("sensor scan", "sensor_timeout")
    assert client.call(Trigger, "clear_obstacles").success
    marks()


def test_bad_scans_are_refused_with_the_cause(client):
    client.start().with_world(room(), ROBOT)
    spinning, blind = scan(), scan()
    spinning.angle_increment, blind.range_max = math.nan, 0.0
    for message, cause in [(spinning, "angle_"), (blind, "range_max"), (scan(frame="x"), '"x"')]:
        client.sweep = {"scan": message}
        client.wait_for_log(cause)
    assert "not used" in client.wait_for_status("sensor scan", "refused")
