"""Times inflation against scipy's distance transform, and times plans on very large maps."""

import json
import os
import statistics
import subprocess
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
from public_maps import LETHAL, command_line, costs
from scipy.ndimage import distance_transform_edt

# How many times inflation is timed. The median is reported.
RUNS = 7


def measure_inflation(scratch: Path) -> None:
    print("\n| Inflation, ms | ours | scipy | ratio |\n| --- | --- | --- | --- |")
    ratios = []
    for name in ("depot", "warehouse", "100by100_20", "willow_full"):
        our_ms = statistics.median(costs(name, scratch)[1] for _ in range(RUNS))
        transform = partial(distance_transform_edt, costs(name, scratch)[0] != LETHAL)
        scipy_ms = 1e3 * statistics.median(timeit.repeat(transform, number=1, repeat=RUNS))
        ratios.append(scipy_ms / our_ms)
        print(f"| {name} | {our_ms:.2f} | {scipy_ms:.1f} | {ratios[-1]:.1f} |")
    print(f"| geometric mean | | | {statistics.geometric_mean(ratios):.1f} |")


def write_warehouse(side: int, scratch: Path) -> Path:
    """Writes a map of `side` × `side` cells, and returns its YAML file.

    The map has rows of shelves, and a wall down the middle that is open only at the far end.
    """
    pixels = np.full((side, side), 254, np.uint8)
    for y in range(60, side - 60, 60):
        pixels[y : y + 10, np.arange(side) % 200 >= 40] = 0
    pixels[50:, side // 2] = 0
    (scratch / "large.pgm").write_bytes(f"P5 {side} {side} 255\n".encode() + pixels.tobytes())
    file = scratch / "large.yaml"
    settings = {"negate": 0, "occupied_thresh": 0.65, "free_thresh": 0.196, "origin": [0, 0, 0]}
    file.write_text(json.dumps(settings | {"image": "large.pgm", "resolution": 0.05}))
    return file


def time_long_plan(file: Path, side: int) -> tuple[float, float]:
    """Plans around the middle wall in a new process.

    Returns the process's run time in seconds, and its peak memory in bytes per cell.
    """
    command = ["astar-planner", "plan", str(file), "--start=1,1", f"--goal={side / 20 - 1},1"]
    started = time.perf_counter()
    child = subprocess.Popen(
        [*command, "-p", "landmarks:=0", "-p", "max_planning_time:=0"], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / side**2


def measure_large_maps(scratch: Path) -> None:
    """Prints how the times of a long plan and a short plan grow with the size of the map."""
    print("\n| Cells | long plan, s | short plan, ms |\n| --- | --- | --- |")
    queries = scratch / "short.csv"
    queries.write_text("start_x,start_y,goal_x,goal_y\n" + "1,1,6,9\n" * 200)
    for side in (3200, 10000):
        file = write_warehouse(side, scratch)
        seconds, bytes_per_cell = min(time_long_plan(file, side) for _ in range(5))
        plans = command_line("batch", file, queries, "-p", "landmarks:=0")
        short_ms = statistics.median(plan["total_ms"] for plan in plans)
        print(f"| {side} x {side} | {seconds:.2f} | {short_ms:.3f} |")
    print(f"\nThe largest plan peaked at {bytes_per_cell:.1f} bytes a cell.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        measure_inflation(Path(folder))
        measure_large_maps(Path(folder))
