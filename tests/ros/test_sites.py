"""Zones, blockers and a robot with a shape, as a client and RViz get them."""

import math

import pytest
from harness import LATCHED, points, pose, room, yaw_of
from nav2_client import Action
from visualization_msgs.msg import Marker, MarkerArray

AISLE = "zones: [{{name: aisle 3, polygon: [[2, 0], [4, 0], [4, 1.5], [2, 1.5]], one_way: {}}}]"


def labels(arrays):
    return [marker.text for array in arrays[-1:] for marker in array.markers if marker.text]


def test_zones_are_obeyed_drawn_and_reloaded(client, tmp_path):
    file = tmp_path / "zones.yaml"
    file.write_text(AISLE.format(math.pi))
    client.start(zones_file=file).with_world(room((2, 4, 1.5, 2.5)))
    assert points(client.plan_to(5, 1))[:, 1].max() > 2.5
    drawn = client.collect(MarkerArray, "zones", LATCHED)
    client.wait(lambda: labels(drawn) == ["aisle 3"])
    wipe, lines, *_ = drawn[-1].markers
    assert (wipe.action, lines.type, lines.header.frame_id) == (Marker.DELETEALL, 5, "map")
    assert {(2, 0), (4, 1.5)} <= {(point.x, point.y) for point in lines.points}

    file.write_text(AISLE.format(90))
    refusal = client.set("zones_file", str(file))
    assert not refusal.successful and "aisle 3" in refusal.reason and "degrees" in refusal.reason
    assert points(client.next_path())[:, 1].max() > 2.5
    file.write_text(AISLE.format(0))
    assert client.set("zones_file", str(file)).successful
    assert points(client.plan_to(5, 0.6))[:, 1].max() < 1.5


def test_a_zones_file_that_is_refused_at_the_start_gives_no_path(client, tmp_path):
    client.start(zones_file=tmp_path / "missing.yaml").with_world(room())
    assert not client.plan_to(5, 1).poses
    assert "missing.yaml" in client.wait_for_status("planning", "bad_settings")


def test_the_blocker_is_in_diagnostics_the_log_a_marker_and_an_actions_result(client):
    client.start().with_world(room((3, 3.05, 0, 2), (3, 3.05, 2.35, 4)))
    drawn = client.collect(MarkerArray, "blocker", LATCHED)
    assert not client.plan_to(5, 1).poses
    client.wait(
        lambda: labels(drawn) == ["gap of 0.40 m"] and "fits_radius" in client.reports["goal"]
    )
    report, words = client.reports["goal"], "the widest way is 0.40 m at (3.0"
    numbers = [float(report[key]) for key in ("blocker_x", "blocker_y", "fits_radius")]
    assert numbers == pytest.approx([3.025, 2.175, 0.2], abs=0.01) and words in report["message"]
    client.wait_for_log(words)
    result = Action(client).ask(goal=pose(5, 1)).result
    assert words in getattr(result, "error_msg", words), "Humble's result has no message"
    assert client.plan_to(2, 3).poses
    client.wait(lambda: not labels(drawn))


def test_a_blocking_zone_with_a_nul_in_its_name_is_reported_and_the_node_lives(client, tmp_path):
    file = tmp_path / "zones.yaml"
    wall = "[[3, -1], [3.5, -1], [3.5, 5], [3, 5]]"
    file.write_text(f'zones: [{{name: "gate\\0", polygon: {wall}, keepout: true}}]')
    client.start(zones_file=file).with_world(room())
    assert not client.plan_to(5, 1).poses
    client.wait(lambda: client.reports.get("goal", {}).get("blocker_source") == "gate\\0")
    assert client.plan_to(2, 3).poses


def test_a_car_backs_up_to_a_goal_behind_it(client):
    outline = "'[[-0.2, -0.3], [0.8, -0.3], [0.8, 0.3], [-0.2, 0.3]]'"
    client.start(
        motion_model="ackermann",
        minimum_turning_radius=0.4,
        allow_reverse="true",
        footprint=outline,
    )
    path = client.with_world(room((0, 6, 1.5, 4)), robot=(4, 0.75)).plan_to(2, 0.75)
    assert points(path)[[0, -1]].tolist() == [[4, 0.75], [2, 0.75]]
    assert all(abs(yaw_of(stamped.pose.orientation)) < 0.1 for stamped in path.poses)
