"""Maps, patches, keepout masks and the published costmap."""

import math
import subprocess

import numpy as np
from harness import LATCHED, ROOT, blocked_cells, grid, is_free, length, room
from map_msgs.msg import OccupancyGridUpdate
from nav_msgs.msg import OccupancyGrid
from rclpy.qos import DurabilityPolicy

WALL = room((3, 3.2, 0, 3))


def test_a_latched_map_from_before_the_start_is_heard(client):
    client.publish("map", grid(WALL), LATCHED, wait=False)
    client.robot = (1, 1)
    assert is_free(client.start().plan_to(5, 1), blocked_cells(WALL))


def test_a_volatile_map_is_heard_and_probable_walls_are_walls(client):
    client.robot = (1, 1)
    client.start().publish("map", grid(WALL // 100 * 65))
    assert is_free(client.plan_to(5, 1), blocked_cells(WALL))


def test_a_stream_of_maps_is_heard_once_and_a_new_publisher_still_is(client):
    def listeners():
        found = client.node.get_subscriptions_info_by_topic(f"{client.namespace}/map")
        return [info.qos_profile.durability for info in found]

    def stream():
        client.publish("map", grid(room()), LATCHED)
        client.get("smooth")
        return listeners() == [DurabilityPolicy.VOLATILE]

    client.start().with_world(room())
    client.wait(stream)
    # It sends before the node can have matched it, while the first still holds its own last map.
    client.node.create_publisher(OccupancyGrid, "map", LATCHED).publish(grid(room(size=(8, 4))))
    client.wait(lambda: client.reports["map"]["message"].startswith("160 x 80"))
    client.wait(lambda: len(listeners()) == 2)
    assert length(client.plan_to(7, 1)) > 5.9


def test_the_origin_may_have_a_yaw(client):
    origin = (10.0, -2.0, 1.56)
    path = client.start().with_world(WALL, robot=(9, -1), origin=origin).plan_to(9, 3)
    assert is_free(path, blocked_cells(WALL), origin) and length(path) > 6


def test_bad_maps_are_refused_with_the_cause_and_the_last_good_one_stays(client):
    client.start().with_world(WALL)
    short, huge = grid(room()), grid(room())
    short.data.pop()
    huge.info.width = huge.info.height = 20000
    for message, cause in [
        (grid(np.zeros((0, 0), np.int8)), "0 x 0"),
        (short, "data has 9599 values"),
        (huge, "20000 x 20000"),
        (grid(room(), resolution=0.0), "resolution is 0"),
        (grid(room(), resolution=math.nan), "resolution is NaN"),
        (grid(room(), origin=(math.inf, 0, 0)), "origin"),
        (grid(room(), frame="odom"), 'no transform from "odom"'),
    ]:
        client.publish("map", message)
        client.wait_for_log(cause)
    assert is_free(client.plan_to(5, 1), blocked_cells(WALL))
    assert client.wait_for_status("inputs", "refused").startswith("map: ")


def test_each_path_is_valid_on_one_of_two_alternating_maps(client):
    maps = [(WALL, (0.0, 0.0, 0.0)), (room((4, 4.2, 2, 6), size=(8, 6)), (-1.0, -1.0, 0.0))]
    client.start().with_world(WALL)
    for turn in range(20):
        client.publish("map", grid(*maps[turn % 2]))
        path = client.plan_to(5, 1 + turn % 3)
        assert any(is_free(path, blocked_cells(cells), origin) for cells, origin in maps)


def test_a_patch_blocks_the_path_and_outlives_the_same_map_again(client):
    client.start().with_world(room()).plan_to(5, 1)
    client.publish("map_updates", OccupancyGridUpdate(x=60, width=4, height=60, data=[100] * 240))
    assert is_free(client.next_path(lambda p: len(p) > 100), blocked_cells(WALL))
    client.publish("map", grid(room()))
    client.publish("map_updates", OccupancyGridUpdate(x=119, width=2, height=1, data=[0, 0]))
    client.wait_for_log("outside the 120 x 80 map")
    client.publish("map_updates", OccupancyGridUpdate(width=2, height=2, data=[0]))
    client.wait_for_log("data has 1 values")
    assert is_free(client.plan_to(5, 2), blocked_cells(WALL))


def test_a_keepout_mask_has_its_own_geometry_and_is_inflated(client):
    client.start().with_world(room()).plan_to(5, 1)
    mask = grid(np.full((15, 1), 100, np.int8), origin=(3.0, 0.0, 0.0), resolution=0.2)
    client.publish("keepout_filter_mask", mask, LATCHED)
    assert is_free(client.next_path(lambda p: len(p) > 100), blocked_cells(WALL))


def test_files_give_the_map_and_the_keepout_mask(client):
    maps = client.collect(OccupancyGrid, "map", LATCHED)
    warehouse = ROOT / "config/sim/warehouse.yaml"
    client.robot = (1, 3)
    client.start(map_file="missing.yaml")
    assert "missing.yaml" in client.wait_for_status("map_file", "bad_file")
    assert not client.set("map_file", "absent.yaml").successful
    assert client.set("map_file", str(warehouse)).successful
    assert client.wait(lambda: maps)[0].info.width == 248
    around_shelves = length(client.plan_to(4, 5))

    client.publish("map", grid(room(size=(12, 8))))
    client.next_path(lambda p: len(p) < 20 * around_shelves - 10)
    assert client.set("keepout_file", str(warehouse)).successful
    client.next_path(lambda p: len(p) > 20 * around_shelves - 5)


def test_the_costmap_is_on_nav2s_scale_and_small_changes_come_as_patches(client):
    cells = room((0, 0.05, 0, 4))
    cells[:, 100:] = -1
    client.start(footprint_padding=0.005498, inflation_radius=0.7).with_world(cells)
    patches = client.collect(OccupancyGridUpdate, "global_costmap/costmap_updates")
    wholes = client.collect(OccupancyGrid, "global_costmap/costmap", LATCHED)
    row = list(client.wait(lambda: wholes)[0].data[:120])
    nav2_costs = [234, 201, 173, 149, 128, 110, 95, 81, 70, 60]
    assert row[:16] == [100, 99, 99, 99, 99, *(1 + 97 * (c - 1) // 251 for c in nav2_costs), 0]
    assert row[100:] == [-1] * 20

    client.publish("map_updates", OccupancyGridUpdate(x=50, y=40, width=1, height=1, data=[100]))
    patch = client.wait(lambda: patches)[0]
    assert patch.data[(40 - patch.y) * patch.width + 50 - patch.x] == 100
    assert len(wholes) == 1


def test_landmarks_are_built_in_the_background_and_dropped_when_a_wall_goes(client):
    client.start().with_world(WALL).wait_for_status("landmarks", "ready")
    assert is_free(client.plan_to(5, 1), blocked_cells(WALL))
    client.publish("map_updates", OccupancyGridUpdate(x=60, width=4, height=60, data=[0] * 240))
    assert length(client.next_path(lambda p: len(p) < 100)) < 4.001
    client.set("landmark_memory_mb", 0)
    client.wait_for_status("landmarks", "off")


def test_the_demo_map_is_the_one_that_the_world_gives(tmp_path):
    subprocess.run([ROOT / "scripts/make-map", tmp_path], check=True)
    for name in ("warehouse.pgm", "warehouse.yaml"):
        assert (tmp_path / name).read_bytes() == (ROOT / "config/sim" / name).read_bytes()
