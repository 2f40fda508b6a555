"""Measures the node's CPU and memory use while a simulated SLAM reveals the map willow_full.

The node receives a new map every 2 s, and a request for a plan every second.
"""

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
from public_maps import INSCRIBED, LETHAL, REFERENCE, UNKNOWN, costs, map_file
from scipy.ndimage import label

# How many maps are published.
MAP_COUNT = 30
# The robot reveals every cell within this distance, even behind walls.
SENSOR_RANGE_CELLS = 110


def known_cell_masks(shape: tuple[int, ...], places: NDArray[np.int_]) -> list[NDArray[np.bool_]]:
    """Returns a mask of the known cells for each map that is published.

    `places` are cells, as row and column. The robot starts at the first place. After each map it
    moves to the nearest place that is still unknown.
    """
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    known = np.zeros(shape, bool)
    here = places[0]
    stages = []
    for _ in range(MAP_COUNT):
        known = known | (np.hypot(rows - here[0], columns - here[1]) < SENSOR_RANGE_CELLS)
        stages.append(known)
        unseen = places[~known[tuple(places.T)]]
        here = unseen[np.hypot(*(unseen - here).T).argmin()]
    return stages


def replay(client: Any) -> None:
    """Publishes the growing map, requests plans, and prints what the node used."""
    with tempfile.TemporaryDirectory() as scratch:
        cost = costs("willow_full", Path(scratch))[0]
    info = yaml.safe_load(map_file("willow_full").read_text())
    origin = np.array(info["origin"][:2])
    resolution = info["resolution"]
    # The starts and goals of the queries: `ends` in metres, and `places` as row and column.
    ends = np.array(willow_queries(), float).reshape(-1, 2)
    places = ((ends - origin) / resolution).astype(int)[:, ::-1]
    occupancy = np.select([cost == LETHAL, cost == UNKNOWN], [100, -1], 0).astype(np.int8)
    action = Action(client.start("--params-file", REFERENCE))
    rng = np.random.default_rng(1)
    stages = known_cell_masks(cost.shape, places)

    started = time.monotonic()
    cpu_seconds_before = cpu_seconds(client)
    for number, known in enumerate(stages):
        # The published map is cropped to the known cells, so that it grows as under SLAM.
        (y0, x0), (y1, x1) = (f(np.argwhere(known), axis=0) for f in (np.min, np.max))
        cells = np.where(known, occupancy, np.int8(-1))[y0 : y1 + 1, x0 : x1 + 1]
        corner = origin + resolution * np.array([x0, y0])
        client.publish("map", grid(cells, (*corner, 0.0), resolution), LATCHED)
        # Starts and goals are chosen among the places that are connected to the first place.
        regions = label(known & (cost < INSCRIBED))[0][tuple(places.T)]
        reachable = ends[regions == regions[0]]
        for second in range(2):
            pause(client, started + 2 * number + second + 0.5 - time.monotonic())
            start, goal = rng.choice(reachable, 2)
            answer = action.ask(start=pose(*start), goal=pose(*goal))
            assert answer.result.path.poses
        pause(client, started + 2 * number + 2 - time.monotonic())
    cpu_share = (cpu_seconds(client) - cpu_seconds_before) / (time.monotonic() - started)
    status = Path(f"/proc/{client.planner.popen.pid}/status").read_text()
    # VmHWM is the peak resident memory, in KiB.
    peak_mib = int(status.split("VmHWM:")[1].split()[0]) / 1024
    print(f"\nThe SLAM replay: {cpu_share:.2%} of a core, and {peak_mib:.0f} MiB at most.")


if __name__ == "__main__":
    rclpy.init()
    with quiet_client() as new_client:
        replay(new_client)
