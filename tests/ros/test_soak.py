"""Everything at once, for SOAK_SECONDS. scripts/soak runs the long form."""

import math
import os
import random
import time

import numpy as np
from harness import (
    LATCHED,
    RELIABLE,
    blocked_cells,
    cloud,
    grid,
    is_free,
    pose,
    room,
    scan,
    transforms,
)
from map_msgs.msg import OccupancyGridUpdate
from rclpy.qos import qos_profile_sensor_data

SECONDS = float(os.environ.get("SOAK_SECONDS", 30))
ROBOT = (1.025, 1.025)
# A map counts as current until this long after DDS has delivered a later one. Among clouds on a
# busy computer a map may lose a fragment, which Fast DDS sends again only after seconds.
HANDOVER = 1.5


class Map:
    """Shelves of its own, and the post that every scan sees."""

    def __init__(self, seed, size, corner):
        rng = random.Random(seed)
        spots = [(rng.uniform(6, size[0]), rng.uniform(0, size[1])) for _ in range(size[0] * 2)]
        cells = room(*[(x, x + 0.3, y, y + 1.5) for x, y in spots], size=size)
        self.origin = (-corner, -corner, 0.0)
        self.message = grid(cells, self.origin)
        cells[20 + 20 * corner, 40 + 20 * corner] = 100
        self.blocked = blocked_cells(cells)


def depth_image(wall):
    """640 × 480 points of the floor, and of a wall that many metres behind the robot."""
    down, left = np.meshgrid(
        np.linspace(0.01, 0.7, 480), np.linspace(-0.5, 0.5, 640), indexing="ij"
    )
    ahead = np.minimum(0.5 / down, wall)
    return cloud(np.stack([-ahead, left * ahead, 0.5 - down * ahead], axis=2))


def malformed(rng):
    short, spinning = grid(room()), scan()
    short.data.pop()
    spinning.angle_increment = math.nan
    return rng.choice(
        [
            ("map", short, LATCHED),
            ("map", grid(room(), resolution=math.nan), LATCHED),
            ("map_updates", OccupancyGridUpdate(x=-5, width=2**31, height=2**31), RELIABLE),
            ("scan", spinning, RELIABLE),
            ("goal_pose", pose(math.nan, 1e30), RELIABLE),
            ("goal_pose", pose(1, 1, frame="nowhere"), RELIABLE),
            ("tf", transforms(("map", "base_link", math.inf, 0)), RELIABLE),
        ]
    )


def test_soak(client):
    rng = random.Random(1)
    maps = [Map(1, (20, 15), 0), Map(2, (30, 20), 2), Map(3, (16, 24), 1)]
    history, memory = [[maps[0], math.inf]], []
    tally = {"paths": 0, "stops": 0, "goals": 0, "handovers": 0}

    images = [depth_image(wall) for wall in (0.8, 0.9, 1.5)]

    def send(topic, message, qos=RELIABLE):
        client.publish(topic, message, qos, wait=False)

    def next_map():
        history.append([maps[len(history) % 3], math.inf])
        send("map", history[-1][0].message, LATCHED)

    def next_scan():
        message = scan({0: 1.0, rng.randrange(30, 80): rng.uniform(1.5, 2.4)})
        message.header.stamp = client.now()
        send("scan", message)

    def next_image():
        message = rng.choice(images)
        message.header.stamp = client.now()
        send("camera", message, qos_profile_sensor_data)

    def next_goal():
        tally["goals"] += 1
        send("goal_pose", pose(rng.uniform(3, 15), rng.uniform(1, 14)))

    def next_malformed():
        topic, message, qos = malformed(rng)
        # At a depth of one, a bad map would overtake a good one that is still on its way.
        if topic != "map" or len(history) > 1 and time.time() > history[-2][1]:
            send(topic, message, qos)

    def restart():
        # The map's publisher restarts straight before it sends, as a restarted SLAM node would.
        topic = rng.choice(["scan", "goal_pose", "tf", "map"])
        if topic in client._publishers:
            client.restart_publisher(topic)
        if topic == "map":
            send("map", history[-1][0].message, LATCHED)

    def note_delivery():
        replaced = [entry for entry in history[:-1] if entry[1] == math.inf]
        if replaced and client.is_delivered("map"):
            tally["handovers"] += 1
            for entry in replaced:
                entry[1] = time.time() + HANDOVER

    def check_paths():
        while client.paths:
            path = client.paths.pop(0)
            sent = path.header.stamp.sec + path.header.stamp.nanosec / 1e9
            current = [m for m, until in history if until > sent]
            fits = [m for m in maps if not path.poses or is_free(path, m.blocked, m.origin)]
            assert set(fits) & set(current), f"it fits {len(fits)} other maps\n{client.logs()}"
            tally["paths" if path.poses else "stops"] += 1
        return time.monotonic() > end

    # The clouds begin only after the first path, and a busy computer may lose many in a row.
    camera = {"camera.data_type": "PointCloud2", "camera.expected_update_rate": 0}
    client.start(observation_sources="camera", **camera).robot = ROBOT
    client.publish("map", maps[0].message, LATCHED)
    client.node.create_timer(0.1, next_scan)
    client.publish("goal_pose", pose(3, 1.025))
    client.next_path(lambda p: len(p) and np.ptp(p[:, 1]) > 0.2)
    client.paths.clear()

    for period, job in [
        (3.0, next_map),
        (0.1, note_delivery),
        (1 / 15, next_image),
        (0.05, next_goal),
        (0.3, next_malformed),
        (3.7, restart),
        (0.25, lambda: memory.append(client.planner.megabytes())),
    ]:
        client.node.create_timer(period, job)
    end = time.monotonic() + SECONDS
    client.wait(check_paths, timeout=SECONDS + 30)

    # Memory swings with the map's size, so peaks are compared, after a warm-up.
    settled = memory[min(240, len(memory) // 3) :]
    early, late = max(settled[: len(settled) // 2]), max(settled[len(settled) // 2 :])
    print(f"\n{SECONDS:.0f} s: {tally}, {len(history)} maps")
    print(f"peak memory {early:.1f} MiB, then {late:.1f} MiB")
    assert tally["paths"] > tally["goals"] / 2
    assert tally["handovers"] > len(history) / 3
    assert client.reports["sensor camera"]["status"] == "ok"
    assert late < early * 1.15
