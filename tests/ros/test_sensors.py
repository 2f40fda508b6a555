"""Clouds and ranges, and the Nav2 files of real robots."""

import math
import os
from pathlib import Path

import numpy as np
import pytest
import yaml
from harness import LATCHED, cloud, grid, points, pose, room, scan, transforms
from nav2_client import Action, transition
from nav2_msgs.msg import CostmapFilterInfo
from sensor_msgs.msg import Range

CAMERA = {"observation_sources": "camera", "camera.data_type": "PointCloud2"}
FOLDER = os.environ.get("ASTAR_PLANNER_NAV2_PARAMS")
FILES = [f for f in sorted(Path(FOLDER).glob("*.yaml")) if f.stem != "cabot"] if FOLDER else []


def bends(path):
    return len(path) and np.ptp(path[:, 1]) > 0.2


def test_a_cloud_is_gone_round_and_a_bad_one_is_refused(client):
    client.start(**CAMERA).with_world(room(), robot=(1, 2)).sweep = {"camera": cloud([])}
    client.wait_for_status("sensor camera", "ok")
    client.plan_to(5, 2)
    short = cloud([(1, 1, 1)])
    short.data.pop()
    client.sweep = {"camera": short}
    client.wait_for_log("camera: message ignored: data has 15 bytes")
    client.sweep = {"camera": cloud([(2, y / 20, 0.7) for y in range(-6, 7)])}
    client.next_path(bends)


def test_a_sonars_echo_is_gone_round_until_a_maximum_reading(client):
    def reading(metres):
        message = Range(field_of_view=0.4, min_range=0.1, max_range=2.0, range=metres)
        message.header.frame_id = "base_link"
        return {"sonar": message}

    client.start(observation_sources="sonar", **{"sonar.data_type": "Range"})
    client.with_world(room(), robot=(1, 2)).plan_to(3, 2)
    client.sweep = reading(0.8)
    client.next_path(bends)
    client.sweep = reading(2.0)
    client.next_path(lambda p: len(p) and not bends(p))


def test_a_topic_of_the_wrong_type_is_named_with_both_and_stops_planning(client):
    client.start("-r", "camera:=depth", **CAMERA, **{"camera.expected_update_rate": 0.5})
    client.with_world(room()).sweep = {"depth": scan()}
    message = client.wait_for_status("sensor camera", "wrong_type")
    assert "LaserScan" in message and "PointCloud2" in message
    answer = Action(client).ask(goal=pose(5, 1)).result
    assert answer.error_code == 207 and '"camera"' in answer.error_msg


def test_a_topic_with_two_types_that_sorts_last_is_named_and_the_node_lives(client):
    client.start("-r", "scan:=/zzz/lidar")
    client.with_world(room()).sweep = {"/zzz/lidar": cloud([(1, 1, 1)])}
    message = client.wait_for_status("sensor scan", "wrong_type")
    assert "has the type sensor_msgs/msg/PointCloud2, but data_type is LaserScan" in message
    last_topic, its_types = max(client.node.get_topic_names_and_types())
    assert last_topic == "/zzz/lidar" and len(its_types) == 2
    assert len(client.plan_to(5, 1).poses) > 0


def test_a_lidar_on_another_topic_is_named(client):
    client.start().with_world(room()).sweep = {"scan_filtered": scan()}
    assert "/scan_filtered" in client.wait_for_status("sensor scan", "wrong_topic")


def test_a_lidar_that_dies_stops_the_robot_until_it_returns(client):
    client.start().with_world(room()).sweep = {"scan": scan()}
    client.wait_for_status("sensor scan", "ok")
    client.plan_to(5, 1)
    # A path is published each second, and the lidar counts as steady after 3 s.
    for _ in range(5):
        client.next_path(len)
    client.sweep = None
    client.next_path(lambda path: not len(path))
    assert '"scan"' in client.wait_for_status("goal", "sensor_timeout")
    client.sweep = {"scan": scan()}
    client.next_path(len)


def test_an_optional_keepout_filter_waits_once_its_info_has_a_publisher(client):
    zones = {"plugin": "KeepoutFilter", "filter_info_topic": "info", "optional": True}
    client.start(filters="zones", **{f"zones.{key}": value for key, value in zones.items()})
    assert len(client.with_world(room()).plan_to(5, 1).poses) > 0
    client.node.create_publisher(CostmapFilterInfo, "info", LATCHED)
    client.wait_for_status("goal", "waiting_for_mask")


def marking_sources(costmap):
    """Each with a height at which Nav2 would mark."""
    for layer in (costmap[name] for name in costmap["plugins"]):
        top = layer.get("z_voxels", math.inf) * layer.get("z_resolution", 1)
        for source in (layer[name] for name in layer.get("observation_sources", "").split()):
            limits = source.get("min_obstacle_height", 0), min(source["max_obstacle_height"], top)
            if source.get("marking", True):
                yield source, sum(limits) / 2


@pytest.mark.skipif(not FOLDER, reason="ASTAR_PLANNER_NAV2_PARAMS is not set")
@pytest.mark.parametrize("file", FILES or [None], ids=lambda file: file and file.stem)
def test_each_marking_source_of_a_real_robots_file_changes_the_path(client, file):
    def off_the_line(yaw):
        """Both ends face along it, since some of these robots steer."""
        start, goal = (pose(6 + m * math.cos(yaw), 6 + m * math.sin(yaw), yaw) for m in (0, 4))
        x, y = (points(action.ask(start=start, goal=goal).result.path) - 6).T
        return abs(y * math.cos(yaw) - x * math.sin(yaw)).max(initial=-math.inf)

    costmap = yaml.safe_load(file.read_text())["global_costmap"]["global_costmap"][
        "ros__parameters"
    ]
    sources = list(marking_sources(costmap))
    client.start(name="planner_server", managed=True, nav2_params_file=file, use_sim_time=False)
    client.base, client.robot = costmap["robot_base_frame"], (6, 6)
    topic = costmap.get("static_layer", {}).get("map_topic", "map")
    client.publish(topic, grid(room(size=(12, 12))), LATCHED, wait=False)
    client.wait_for_status("map", "ok")
    if "keepout_filter" in costmap.get("filters", []):
        client.publish("keepout_filter_mask", grid(room(size=(12, 12))), LATCHED)
    assert [transition(client, number) for number in (1, 3)] == [
        (True, "inactive"),
        (True, "active"),
    ]
    action = Action(client)

    # Each sensor looks another way, so that what one has marked is not in the next one's path.
    mounts = transforms(
        *[(client.base, f"s{n}", 0, 0, n * math.pi / 2) for n in range(len(sources))]
    )
    for mount, (_, height) in zip(mounts.transforms, sources, strict=True):
        mount.transform.translation.z = height
    client.publish("tf_static", mounts, LATCHED)
    for number, (source, _) in enumerate(sources):
        frame, yaw = f"s{number}", number * math.pi / 2
        if source["data_type"] == "PointCloud2":
            empty, blocked = (
                cloud([], frame),
                cloud([(0.9, y / 50, 0) for y in range(-8, 9)], frame),
            )
        else:
            empty, blocked = (
                scan({}, frame, math.nan),
                scan(dict.fromkeys(range(-10, 11), 0.9), frame, math.nan),
            )
        client.sweep = {source["topic"]: empty}
        client.wait(lambda yaw=yaw: 0 <= off_the_line(yaw) < 0.15)
        client.sweep = {source["topic"]: blocked}
        client.wait(lambda yaw=yaw: off_the_line(yaw) > 0.25)
    assert sources or off_the_line(0) == pytest.approx(0, abs=1e-6)
