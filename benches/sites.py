"""Times travel matrices, searches with one-way zones, and the Python package.

The matrices are compared with scipy's Dijkstra, and the Python package with pyastar2d.
"""

import csv
import json
import math
import statistics
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyastar2d
from astar_planner import Planner
from numpy.typing import NDArray
from public_maps import INSCRIBED, MAX_GRADED, REFERENCE, command_line, map_file
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

MAPS = ("depot", "warehouse", "100by100_20", "willow_full")
# How many times each query is planned. The median of its times is used.
PASSES = 5
EAST, NORTH, WEST, SOUTH = (quarters * math.pi / 2 for quarters in range(4))
# One-way zones that cover 40 % of the map `warehouse`. Each is a rectangle's left, right, bottom
# and top in metres, and then the direction of travel.
AISLES = [
    (-15.1, -9.9, -21.9, -4.0, NORTH),
    (-7.9, -3.0, -21.9, -4.0, SOUTH),
    (-0.9, 5.1, -21.9, -4.0, NORTH),
    (7.1, 15.1, -21.9, -4.0, SOUTH),
    (-10.0, -5.5, 8.0, 10.1, NORTH),
    (12.5, 15.1, 8.0, 10.1, SOUTH),
    (-5.5, 7.7, 10.1, 13.6, EAST),
    (-5.5, 7.7, 13.6, 17.1, WEST),
    (-3.0, 7.7, 19.2, 22.2, EAST),
    (-3.0, 7.7, 22.2, 25.2, WEST),
]


def seconds(job: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - started


def costs_per_metre(planner: Planner) -> NDArray[np.float64]:
    """The cost per metre of travel through each cell, which is infinite in a blocked cell."""
    return np.where(planner.costs < INSCRIBED, 1 + 2 * (planner.costs / MAX_GRADED), np.inf)


def build_graph(planner: Planner) -> csr_array:
    """The graph that the planner searches: 8-connected, with no step past a blocked corner."""
    padded = np.pad(costs_per_metre(planner), 1, constant_values=np.inf)
    height, width = planner.costs.shape
    parts = []
    nodes = np.arange(height * width, dtype=np.int32).reshape(height, width)

    def shifted(dx: int, dy: int) -> NDArray[np.float64]:
        """For each cell, the cost per metre of the cell at this offset from it."""
        return padded[1 + dy : 1 + dy + height, 1 + dx : 1 + dx + width]

    for dx, dy in [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy]:
        costs = math.hypot(dx, dy) * planner.resolution * (shifted(0, 0) + shifted(dx, dy)) / 2
        free = np.isfinite(costs + shifted(dx, 0) + shifted(0, dy))
        parts.append((costs[free], nodes[free], nodes[free] + dy * width + dx))
    costs, starts, ends = map(np.concatenate, zip(*parts, strict=True))
    return coo_array((costs, (starts, ends)), shape=(nodes.size, nodes.size)).tocsr()


def measure_matrices(scratch: Path) -> None:
    """Times the `matrix` command against scipy's Dijkstra, and checks that their costs agree."""
    print("\n| Stations | `matrix`, s | scipy, s | ratio |\n| --- | --- | --- | --- |")
    planner = Planner(map_file("warehouse"), params_file=REFERENCE)
    edges = build_graph(planner)
    file = scratch / "stations.csv"
    regions = connected_components(edges)[1]
    largest_region = np.flatnonzero(regions == np.bincount(regions).argmax())
    for count in (50, 500):
        nodes = np.random.default_rng(1).choice(largest_region, count, replace=False)
        cells = np.column_stack(np.unravel_index(nodes, planner.costs.shape)[::-1])
        places = (cells + 0.5) * planner.resolution + planner.origin[:2]
        file.write_text("name,x,y\n" + "".join(f"{n},{x},{y}\n" for n, (x, y) in enumerate(places)))
        started = time.perf_counter()
        [found] = command_line("matrix", map_file("warehouse"), file)
        our_s = time.perf_counter() - started
        optima = [dijkstra(edges, indices=node)[nodes] for node in nodes]
        scipy_s = time.perf_counter() - started - our_s
        assert np.allclose(found["cost"], optima, rtol=1e-4)
        print(f"| {count} | {our_s:.2f} | {scipy_s:.1f} | {scipy_s / our_s:.1f} |", flush=True)


def queries(name: str) -> list[list[float]]:
    """A map's queries, each as start x, start y, goal x and goal y."""
    rows = csv.DictReader(map_file(name).with_name("queries.csv").read_text().splitlines())
    return [[float(row[key]) for key in ("start_x", "start_y", "goal_x", "goal_y")] for row in rows]


def search_ms(name: str, scratch: Path, *arguments: object) -> float:
    """The mean search time of a map's queries. Each query counts with its median over passes."""
    file = scratch / "queries.csv"
    rows = [",".join(map(str, row)) for row in queries(name)]
    file.write_text("\n".join(["start_x,start_y,goal_x,goal_y", *rows * PASSES]))
    plans = command_line("batch", map_file(name), file, "--no-poses", *arguments)
    passes = np.reshape([plan["search_ms"] for plan in plans], (PASSES, -1))
    return float(np.median(passes, 0).mean())


def measure_one_way_zones(scratch: Path) -> None:
    """Prints how much the one-way zones in `AISLES` slow the search down."""
    print("\n| Mean search, ms | no zones | ten aisles | ratio |\n| --- | --- | --- | --- |")
    zones = [
        {"name": number, "polygon": [[x0, y0], [x1, y0], [x1, y1], [x0, y1]], "one_way": heading}
        for number, (x0, x1, y0, y1, heading) in enumerate(AISLES)
    ]
    file = scratch / "zones.yaml"
    file.write_text(json.dumps({"zones": zones}))
    for setting in ("landmarks:=16", "landmarks:=0"):
        run = partial(search_ms, "warehouse", scratch, "-p", setting)
        plain = run()
        zoned = run("--zones", file)
        print(f"| `{setting}` | {plain:.2f} | {zoned:.2f} | {zoned / plain:.2f} |", flush=True)


def python_column(name: str) -> list[float]:
    """One map's column of the table, in the order of the titles in `measure_python`."""
    planner = Planner(map_file(name), params_file=REFERENCE)
    pairs = [(row[:2], row[2:]) for row in queries(name)]

    def time_plan(pair: tuple[list[float], list[float]]) -> tuple[float, float]:
        """Returns one plan's milliseconds as the library measures them, and as Python does.

        Both time the same call, so that the machine's load affects them equally.
        """
        started = time.perf_counter()
        plan = planner.plan(*pair)
        elapsed_s = time.perf_counter() - started
        return plan.total_ms, 1e3 * elapsed_s

    def mean_ms() -> NDArray[np.float64]:
        passes = np.array([[time_plan(pair) for pair in pairs] for _ in range(PASSES)])
        return np.asarray(np.median(passes, 0).mean(0))

    # The planner has no landmarks until `prepare` builds their tables.
    _, unprepared_ms = mean_ms()
    planner.prepare()
    library_ms, prepared_ms = mean_ms()
    # pyastar2d takes each start and goal as a row and a column.
    cells = ((np.array(pairs) - planner.origin[:2]) / planner.resolution).astype(int)[..., ::-1]
    weights = costs_per_metre(planner).astype(np.float32)
    baseline = partial(pyastar2d.astar_path, weights, allow_diagonal=True)
    baseline_ms = 1e3 * statistics.mean(seconds(baseline, *map(tuple, ends)) for ends in cells)
    return [library_ms, prepared_ms, prepared_ms / library_ms, unprepared_ms, baseline_ms]


def measure_python() -> None:
    """Prints the time of a plan through the Python package, and through pyastar2d."""
    print(f"\n| Mean plan, ms | {' | '.join(MAPS)} |\n|{' --- |' * 5}")
    titles = ["the library", "from Python", "ratio", "from Python, no `prepare`", "pyastar2d"]
    for title, *row in zip(titles, *(python_column(name) for name in MAPS), strict=True):
        print(f"| {title} | {' | '.join(f'{value:.3g}' for value in row)} |")


if __name__ == "__main__":
    # Nav2's depot.yaml causes a warning about its free_thresh.
    warnings.filterwarnings("ignore", ".*free_thresh")
    with tempfile.TemporaryDirectory() as folder:
        measure_one_way_zones(Path(folder))
        measure_python()
        measure_matrices(Path(folder))
