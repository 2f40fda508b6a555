"""Measures the installed node's latency, CPU use and memory, from an rclpy client over DDS."""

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
from public_maps import LETHAL, REFERENCE, costs, map_file
from rclpy.serialization import deserialize_message

# The ids of two transitions in lifecycle_msgs/Transition.
CONFIGURE = 1
ACTIVATE = 3
# The time between two of the node's bond heartbeats.
HEARTBEAT_PERIOD_S = 0.1


@contextlib.contextmanager
def quiet_client() -> Iterator[Any]:
    """A test client that does not subscribe to `plan`.

    Deserializing a path in Python takes longer than planning it, and would distort the times.
    """
    with contextlib.closing(Client()) as client:
        client.node.destroy_subscription(next(client.node.subscriptions))
        yield client


def milliseconds(job: Callable[..., object], *args: object, **fields: object) -> float:
    """Calls `job` with the other arguments, and returns how long the call took."""
    started = time.perf_counter()
    job(*args, **fields)
    return 1e3 * (time.perf_counter() - started)


def pause(client: Any, seconds: float) -> None:
    """Waits, while the client continues to run its callbacks."""
    end = time.monotonic() + seconds
    client.wait(lambda: time.monotonic() > end)


def print_row(title: str, times: list[float]) -> None:
    median, p99 = np.percentile(times, [50, 99])
    print(f"| {title} | {median:.2f} | {p99:.2f} | {len(times)} |", flush=True)


class PathRequester:
    """Sends a message and waits for a path. The path is deserialized later, outside the timing."""

    def __init__(self, client: Any, topic: str) -> None:
        self.client = client
        self.serialized: list[bytes] = []
        client.node.create_subscription(PathMessage, topic, self.serialized.append, 10, raw=True)
        client.wait(lambda: client.node.count_publishers(topic))

    def ask(self, topic: str, message: object) -> None:
        self.serialized.clear()
        self.client.publish(topic, message)
        self.client.wait(lambda: self.serialized)

    def answer(self) -> Any:
        return deserialize_message(self.serialized[0], PathMessage)


def place_robot(client: Any, x: str, y: str) -> None:
    start = PoseWithCovarianceStamped()
    start.pose.pose = pose(x, y).pose
    client.publish("initialpose", start)
    # A round trip to the node gives it time to handle the pose.
    client.get("smooth")


def willow_queries() -> list[list[str]]:
    """The queries of the map willow_full, each as start x, start y, goal x and goal y."""
    rows = csv.DictReader(map_file("willow_full").with_name("queries.csv").read_text().splitlines())
    return [[row[key] for key in ("start_x", "start_y", "goal_x", "goal_y")] for row in rows]


def goal_to_path(client: Any) -> None:
    """Times a goal until its path arrives. The baseline is a node that replies without planning."""
    client.start(
        "--params-file", REFERENCE, map_file=map_file("willow_full"), max_path_deviation=100
    )
    echo_node = ROOT / "target/release/examples/echo_node"
    client.processes.append(Process([echo_node, "--ros-args", "-r", f"__ns:={client.namespace}"]))
    planner = PathRequester(client, "plan")
    echo = PathRequester(client, "echo_plan")
    client.wait_for_status("landmarks", "ready")
    planner_ms = []
    echo_ms = []
    for x, y, *end in willow_queries() * 3:
        place_robot(client, x, y)
        goal = pose(*end)
        planner_ms.append(milliseconds(planner.ask, "goal_pose", goal))
        poses = planner.answer().poses
        assert poses[-1].pose.position == goal.pose.position
        # The echo node reads from z how many poses to send back.
        goal.pose.position.z = float(len(poses))
        # The same round trip as in `place_robot`, so that both timings start alike.
        client.get("smooth")
        echo_ms.append(milliseconds(echo.ask, "echo_goal", goal))
    print_row("goal to path", planner_ms)
    print_row("the same from a node that only echoes", echo_ms)


def map_to_path(client: Any) -> None:
    """Times a new map until its path arrives.

    Two maps alternate, one of which has a box on the goal. The map without the box makes the goal
    reachable again, so the node publishes a path at once.
    """
    with tempfile.TemporaryDirectory() as scratch:
        cells = np.int8(100) * (costs("willow_full", Path(scratch))[0] >= LETHAL)
    info = yaml.safe_load(map_file("willow_full").read_text())
    x, y, *end = willow_queries()[0]
    boxed = cells.copy()
    column, row = ((np.array(end, float) - info["origin"][:2]) / info["resolution"]).astype(int)
    boxed[row - 10 : row + 10, column - 10 : column + 10] = 100
    open_map = grid(cells, info["origin"], info["resolution"])
    blocked_map = grid(boxed, info["origin"], info["resolution"])
    planner = PathRequester(client.start("--params-file", REFERENCE), "plan")
    place_robot(client, x, y)
    client.publish("map", blocked_map, LATCHED)
    times = []
    for _ in range(30):
        planner.ask("goal_pose", pose(*end))
        # After a failure the node lets 0.2 s pass before it tries again.
        pause(client, 0.25)
        times.append(milliseconds(planner.ask, "map", open_map))
        assert planner.answer().poses
        planner.ask("map", blocked_map)
    print_row("new map to path", times)


def keep_sending_maps(namespace: str) -> None:
    """Publishes a large map twice a second. One cell changes each time, so each map is new."""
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
    """Times the replies that Nav2 waits for, while large maps arrive and a long search runs."""
    heartbeats: list[float] = []
    client.node.create_subscription(
        Status, "bond", lambda _: heartbeats.append(time.monotonic()), 100
    )
    client.start(managed=True, max_planning_time=0, landmarks=0, inflation_radius=1.0)
    client.robot = (0.7, 0.7)
    sender = multiprocessing.get_context("spawn").Process(
        target=keep_sending_maps, args=[client.namespace], daemon=True
    )
    sender.start()
    client.wait_for_status("map", "ok")
    assert transition(client, CONFIGURE)[0] and transition(client, ACTIVATE)[0]
    action = Action(client)
    # The path to validate is 4 m long: Nav2's behaviour tree checks a path within 4 m of its goal.
    path = action.ask(goal=pose(4.7, 0.7)).result.path
    clear = "global_costmap/clear_entirely_global_costmap"

    def send_goal() -> None:
        handles.append(action.send(goal=pose(100, 198.8)))

    jobs: dict[str, Callable[[], object]] = {
        "goal acceptance": send_goal,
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
        print_row(f"{name}, under load", samples)
    worst_delay_ms = 1e3 * (np.diff(heartbeats).max() - HEARTBEAT_PERIOD_S)
    print(f"\nThe latest heartbeat was {worst_delay_ms:.0f} ms late.")


def cpu_seconds(client: Any) -> float:
    """The CPU time that the node has used so far, in user mode and in the kernel."""
    fields = Path(f"/proc/{client.planner.popen.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def share_of_a_core(client: Any) -> float:
    """The fraction of one core that the node uses during the next 20 s."""
    before = cpu_seconds(client)
    pause(client, 20)
    return (cpu_seconds(client) - before) / 20


def unreachable_goal(client: Any) -> None:
    """Measures CPU use while the goal is unreachable and the costmap keeps changing.

    A wall divides a map of 100 × 100 m, which is filled with posts. Noisy scans change the sensor
    marks ten times a second.
    """
    cells = room((50, 50.2, 0, 100), size=(100, 100))
    noise = np.random.default_rng(1)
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
    """Measures how memory grows over 10,000 goals, and then the CPU use of the idle node."""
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
    for benchmark in (*timings, unreachable_goal, memory_and_idle_time):
        with quiet_client() as new_client:
            benchmark(new_client)
