"""The installed node, timed from an rclpy client."""

import contextlib
import csv
import itertools
import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import rclpy
import yaml
from bond.msg import Status
from geometry_msgs.msg import PoseWithCovarianceStamped
from harness import LATCHED, ROOT, Client, Process, grid, pose, room, scan, slow_map
from nav2_client import Action, transition
from nav2_msgs.srv import ClearEntireCostmap, IsPathValid
from nav_msgs.msg import OccupancyGrid
from nav_msgs.msg import Path as PathMessage
from public_maps import REFERENCE, costs, map_file
from rclpy.serialization import deserialize_message


@contextlib.contextmanager
def quiet_client() -> Iterator[Any]:
    """It leaves `plan` alone: unpacking a path in Python takes longer than planning it."""
    with contextlib.closing(Client()) as client:
        client.node.destroy_subscription(next(client.node.subscriptions))
        yield client


def milliseconds(job: Callable[..., object], *args: object, **fields: object) -> float:
    began = time.perf_counter()
    job(*args, **fields)
    return 1e3 * (time.perf_counter() - began)


def pause(client: Any, seconds: float) -> None:
    """Spaces samples apart, while the client goes on with its own callbacks."""
    end = time.monotonic() + seconds
    client.wait(lambda: time.monotonic() > end)


def show(title: str, times: list[float]) -> None:
    median, p99 = np.percentile(times, [50, 99])
    print(f"| {title} | {median:.2f} | {p99:.2f} | {len(times)} |", flush=True)


class Exchange:
    """Sends a message and waits for a path, which stays packed until the clock has stopped."""

    def __init__(self, client: Any, topic: str) -> None:
        self.client = client
        self.packed: list[bytes] = []
        client.node.create_subscription(PathMessage, topic, self.packed.append, 10, raw=True)
        client.wait(lambda: client.node.count_publishers(topic))

    def ask(self, topic: str, message: object) -> None:
        self.packed.clear()
        self.client.publish(topic, message)
        self.client.wait(lambda: self.packed)

    def answer(self) -> Any:
        return deserialize_message(self.packed[0], PathMessage)


def place_robot(client: Any, x: str, y: str) -> None:
    start = PoseWithCovarianceStamped()
    start.pose.pose = pose(x, y).pose
    client.publish("initialpose", start)
    client.get("smooth")


def willow_queries() -> list[list[str]]:
    rows = csv.DictReader(map_file("willow_full").with_name("queries.csv").read_text().splitlines())
    return [[row[key] for key in ("start_x", "start_y", "goal_x", "goal_y")] for row in rows]


def goal_to_path(client: Any) -> None:
    client.start(
        "--params-file", REFERENCE, map_file=map_file("willow_full"), max_path_deviation=100
    )
    echo_node = ROOT / "target/release/examples/echo_node"
    client.processes.append(Process([echo_node, "--ros-args", "-r", f"__ns:={client.namespace}"]))
    planner, echo = Exchange(client, "plan"), Exchange(client, "echo_plan")
    client.wait_for_status("landmarks", "ready")
    ours, echoed = [], []
    for x, y, *end in willow_queries() * 3:
        place_robot(client, x, y)
        ours.append(milliseconds(planner.ask, "goal_pose", goal := pose(*end)))
        poses = planner.answer().poses
        assert poses[-1].pose.position == goal.pose.position
        goal.pose.position.z = float(len(poses))
        client.get("smooth")
        echoed.append(milliseconds(echo.ask, "echo_goal", goal))
    show("goal to path", ours)
    show("the same from a node that only echoes", echoed)


def map_to_path(client: Any) -> None:
    """Two maps take turns that differ by a box on the goal, so that a path goes out at once."""
    with tempfile.TemporaryDirectory() as scratch:
        cells = np.int8(100) * (costs("willow_full", Path(scratch))[0] >= 254)
    info = yaml.safe_load(map_file("willow_full").read_text())
    x, y, *end = willow_queries()[0]
    boxed = cells.copy()
    column, row = ((np.array(end, float) - info["origin"][:2]) / info["resolution"]).astype(int)
    boxed[row - 10 : row + 10, column - 10 : column + 10] = 100
    maps = [grid(c, info["origin"], info["resolution"]) for c in (cells, boxed)]
    planner = Exchange(client.start("--params-file", REFERENCE), "plan")
    place_robot(client, x, y)
    client.publish("map", maps[1], LATCHED)
    times = []
    for _ in range(30):
        planner.ask("goal_pose", pose(*end))
        # After a failure the node lets 0.2 s pass before it tries again.
        pause(client, 0.25)
        times.append(milliseconds(planner.ask, "map", maps[0]))
        assert planner.answer().poses
        planner.ask("map", maps[1])
    show("new map to path", times)


def keep_sending_maps(namespace: str) -> None:
    rclpy.init()
    publisher = rclpy.create_node("slam", namespace=namespace).create_publisher(
        OccupancyGrid, "map", LATCHED
    )
    cells = slow_map()
    for turn in itertools.count():
        cells[-1, -1] = turn % 2 * 100
        publisher.publish(grid(cells))
        time.sleep(0.5)


def replies_under_load(client: Any) -> None:
    beats: list[float] = []
    client.node.create_subscription(Status, "bond", lambda _: beats.append(time.monotonic()), 100)
    client.start(managed=True, max_planning_time=0, landmarks=0, inflation_radius=1.0)
    client.robot = (0.7, 0.7)
    sender = multiprocessing.get_context("spawn").Process(
        target=keep_sending_maps, args=[client.namespace], daemon=True
    )
    sender.start()
    client.wait_for_status("map", "ok")
    assert transition(client, 1)[0] and transition(client, 3)[0]
    action = Action(client)
    # Nav2's tree checks a path within 4 m of its goal.
    path = action.ask(goal=pose(4.7, 0.7)).result.path
    clear = "global_costmap/clear_entirely_global_costmap"

    def accept() -> None:
        handles.append(action.send(goal=pose(100, 198.8)))

    jobs: dict[str, Callable[[], object]] = {
        "goal acceptance": accept,
        "clear": lambda: client.call(ClearEntireCostmap, clear),
        "is_path_valid": lambda: client.call(IsPathValid, "is_path_valid", path=path),
    }
    handles: list[Any] = []
    times: dict[str, list[float]] = {name: [] for name in jobs}
    end = time.monotonic() + 30
    while time.monotonic() < end:
        for name, job in jobs.items():
            times[name].append(milliseconds(job))
            pause(client, 0.005)
        # A few goals stay in the queue, so that a search is always running.
        if len(handles) > 3:
            client.result(handles.pop(0).cancel_goal_async())
    sender.kill()
    for name, samples in times.items():
        show(f"{name}, under load", samples)
    print(f"\nThe latest heartbeat was {1e3 * (np.diff(beats).max() - 0.1):.0f} ms late.")


def cpu_seconds(client: Any) -> float:
    fields = Path(f"/proc/{client.planner.popen.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def share_of_a_core(client: Any) -> float:
    before = cpu_seconds(client)
    pause(client, 20)
    return (cpu_seconds(client) - before) / 20


def sealed_goal(client: Any) -> None:
    """A wall halves 100 × 100 m of posts, and noisy scans change the marks ten times a second."""
    cells, noise = room((50, 50.2, 0, 100), size=(100, 100)), np.random.default_rng(1)
    cells[::40, ::40] = 100

    def next_scan() -> None:
        message = scan(dict(enumerate(noise.normal(1.5, 0.02, 90))))
        message.header.stamp = client.now()
        client.publish("scan", message, wait=False)

    client.start(landmarks=0).with_world(cells, robot=(25, 51))
    client.node.create_timer(0.1, next_scan)
    client.publish("goal_pose", pose(75, 51))
    client.wait_for_status("goal", "no_valid_path")
    print(f"With a sealed goal and scans at 10 Hz: {share_of_a_core(client):.2%} of a core.")


def memory_and_idle_time(client: Any) -> None:
    action = Action(client.start().with_world(room()))
    memory = []
    for number in range(10_000):
        assert action.ask(goal=pose(2 + number % 100 / 100, 2)).result.path.poses
        memory.append(client.planner.megabytes())
    print(f"Memory: {memory[999]:.1f} MiB after 1,000 goals, {memory[-1]:.1f} MiB after 10,000.")
    for title, robot in [("with TF at 20 Hz", client.robot), ("with no input", None)]:
        client.robot = robot
        print(f"Idle, {title}: {share_of_a_core(client):.2%} of a core.")


if __name__ == "__main__":
    rclpy.init()
    print("\n| Over DDS, ms | median | p99 | samples |\n| --- | --- | --- | --- |")
    timings = (goal_to_path, map_to_path, replies_under_load)
    for benchmark in (*timings, sealed_goal, memory_and_idle_time):
        with quiet_client() as fresh:
            benchmark(fresh)
