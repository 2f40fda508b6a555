"""What the node takes while SLAM reveals willow_full: a map every 2 s, and a plan every second."""

import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import rclpy
import yaml
from harness import LATCHED, grid, pose
from nav2_client import Action
from numpy.typing import NDArray
from over_dds import cpu_seconds, pause, quiet_client, willow_queries
from public_maps import REFERENCE, costs, map_file
from scipy.ndimage import label

MAPS = 30
SIGHT = 110  # Cells.


def revealed(shape: tuple[int, ...], places: NDArray[np.int_]) -> list[NDArray[np.bool_]]:
    """The robot goes on to the nearest place that it has not seen yet, and sees all round it."""
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    known, here, stages = np.zeros(shape, bool), places[0], []
    for _ in range(MAPS):
        known = known | (np.hypot(rows - here[0], columns - here[1]) < SIGHT)
        stages.append(known)
        unseen = places[~known[tuple(places.T)]]
        here = unseen[np.hypot(*(unseen - here).T).argmin()]
    return stages


def replay(client: Any) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        cost = costs("willow_full", Path(scratch))[0]
    info = yaml.safe_load(map_file("willow_full").read_text())
    origin, size = np.array(info["origin"][:2]), info["resolution"]
    ends = np.array(willow_queries(), float).reshape(-1, 2)
    places = ((ends - origin) / size).astype(int)[:, ::-1]
    occupancy = np.select([cost == 254, cost == 255], [100, -1], 0).astype(np.int8)
    action, dice = Action(client.start("--params-file", REFERENCE)), np.random.default_rng(1)
    stages = revealed(cost.shape, places)

    began, spent = time.monotonic(), cpu_seconds(client)
    for number, known in enumerate(stages):
        (y0, x0), (y1, x1) = (f(np.argwhere(known), axis=0) for f in (np.min, np.max))
        cells = np.where(known, occupancy, np.int8(-1))[y0 : y1 + 1, x0 : x1 + 1]
        corner = origin + size * np.array([x0, y0])
        client.publish("map", grid(cells, (*corner, 0.0), size), LATCHED)
        regions = label(known & (cost < 253))[0][tuple(places.T)]
        reachable = ends[regions == regions[0]]
        for second in range(2):
            pause(client, began + 2 * number + second + 0.5 - time.monotonic())
            start, goal = dice.choice(reachable, 2)
            answer = action.ask(start=pose(*start), goal=pose(*goal))
            assert answer.result.path.poses
        pause(client, began + 2 * number + 2 - time.monotonic())
    share = (cpu_seconds(client) - spent) / (time.monotonic() - began)
    status = Path(f"/proc/{client.planner.popen.pid}/status").read_text()
    peak = int(status.split("VmHWM:")[1].split()[0]) / 1024
    print(f"\nThe SLAM replay: {share:.2%} of a core, and {peak:.0f} MiB at most.")


if __name__ == "__main__":
    rclpy.init()
    with quiet_client() as fresh:
        replay(fresh)
