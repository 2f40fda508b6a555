"""Inflation beside scipy's distance transform, and how a plan grows with the map."""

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
from public_maps import command_line, costs
from scipy.ndimage import distance_transform_edt

RUNS = 7


def inflation(scratch: Path) -> None:
    print("\n| Inflation, ms | ours | scipy | ratio |\n| --- | --- | --- | --- |")
    ratios = []
    for name in ("depot", "warehouse", "100by100_20", "willow_full"):
        ours = statistics.median(costs(name, scratch)[1] for _ in range(RUNS))
        transform = partial(distance_transform_edt, costs(name, scratch)[0] != 254)
        theirs = 1e3 * statistics.median(timeit.repeat(transform, number=1, repeat=RUNS))
        ratios.append(theirs / ours)
        print(f"| {name} | {ours:.2f} | {theirs:.1f} | {ratios[-1]:.1f} |")
    print(f"| geometric mean | | | {statistics.geometric_mean(ratios):.1f} |")


def write_warehouse(side: int, scratch: Path) -> Path:
    """Rows of shelves, and a wall down the middle that is open only at the far end."""
    pixels = np.full((side, side), 254, np.uint8)
    for y in range(60, side - 60, 60):
        pixels[y : y + 10, np.arange(side) % 200 >= 40] = 0
    pixels[50:, side // 2] = 0
    (scratch / "large.pgm").write_bytes(f"P5 {side} {side} 255\n".encode() + pixels.tobytes())
    file = scratch / "large.yaml"
    settings = {"negate": 0, "occupied_thresh": 0.65, "free_thresh": 0.196, "origin": [0, 0, 0]}
    file.write_text(json.dumps(settings | {"image": "large.pgm", "resolution": 0.05}))
    return file


def long_plan(file: Path, side: int) -> tuple[float, float]:
    """The process's seconds, and its peak bytes a cell."""
    command = ["astar-planner", "plan", str(file), "--start=1,1", f"--goal={side / 20 - 1},1"]
    began = time.perf_counter()
    child = subprocess.Popen(
        [*command, "-p", "landmarks:=0", "-p", "max_planning_time:=0"], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return time.perf_counter() - began, usage.ru_maxrss * 1024 / side**2


def growth(scratch: Path) -> None:
    print("\n| Cells | long plan, s | short plan, ms |\n| --- | --- | --- |")
    queries = scratch / "short.csv"
    queries.write_text("start_x,start_y,goal_x,goal_y\n" + "1,1,6,9\n" * 200)
    for side in (3200, 10000):
        file = write_warehouse(side, scratch)
        seconds, peak = min(long_plan(file, side) for _ in range(5))
        plans = command_line("batch", file, queries, "-p", "landmarks:=0")
        short = statistics.median(plan["total_ms"] for plan in plans)
        print(f"| {side} x {side} | {seconds:.2f} | {short:.3f} |")
    print(f"\nThe largest plan peaked at {peak:.1f} bytes a cell.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        inflation(Path(folder))
        growth(Path(folder))
