"""Measures the node's replies, stops and memory while a flood of failing goals saves incidents."""

import contextlib
import itertools
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import rclpy
from harness import Client, pose, scan, scattered_map
from nav2_client import Action
from std_srvs.srv import Trigger

DURATION_S = 60
GOAL_PERIOD_S = 0.05


def stop_ms(client: Any, goal_x: float) -> float:
    """Blocks a straight path with a scan, and times the path that then stops or avoids it."""

    def is_straight_to_goal(points: Any) -> bool:
        return len(points) > 0 and points[-1, 0] == goal_x and np.ptp(points[:, 1]) < 0.1

    client.publish("goal_pose", pose(goal_x, 1))
    client.next_path(is_straight_to_goal)
    obstacle = scan(dict.fromkeys(range(-5, 6), 1.0))
    started = time.perf_counter()
    obstacle.header.stamp = client.now()
    client.publish("scan", obstacle)
    client.next_path(lambda points: not is_straight_to_goal(points))
    elapsed_s = time.perf_counter() - started
    open_space = scan()
    open_space.header.stamp = client.now()
    client.publish("scan", open_space)
    return 1e3 * elapsed_s


def flood(client: Any, folder: Path) -> None:
    client.start(incident_dir=folder, landmarks=0).with_world(scattered_map())
    action = Action(client)
    # Each goal is outside the map, at a new place.
    places = itertools.count(5)

    def send_failing_goal() -> None:
        action.send_async(goal=pose(-next(places), 1))

    client.node.create_timer(GOAL_PERIOD_S, send_failing_goal)
    stops_ms: list[float] = []
    replies_ms = []
    megabytes = []
    end = time.monotonic() + DURATION_S
    while time.monotonic() < end:
        stops_ms.append(stop_ms(client, goal_x=3 + len(stops_ms) % 2))
        started = time.perf_counter()
        client.call(Trigger, "clear_obstacles")
        replies_ms.append(1e3 * (time.perf_counter() - started))
        megabytes.append(client.planner.megabytes())

    print("\n| In a flood of failures, ms | median | p99 | worst | samples |")
    print("| --- | --- | --- | --- | --- |")
    for title, times in [("scan to new path", stops_ms), ("clear", replies_ms)]:
        median, p99, worst = np.percentile(times, [50, 99, 100])
        print(f"| {title} | {median:.2f} | {p99:.2f} | {worst:.2f} | {len(times)} |")
    quarters = ", ".join(f"{np.median(part):.0f}" for part in np.array_split(megabytes, 4))
    print(f"\nMemory in each quarter of the time: {quarters} MiB. Peak: {max(megabytes):.0f} MiB.")
    sizes = [file.stat().st_size for file in folder.iterdir()]
    print(f"{next(places) - 5} failures left {len(sizes)} files of {sum(sizes) / 2**20:.1f} MiB.")


if __name__ == "__main__":
    rclpy.init()
    with tempfile.TemporaryDirectory() as scratch, contextlib.closing(Client()) as new_client:
        flood(new_client, Path(scratch))
