"""Travel matrices beside scipy, the price of one-way aisles, and Python beside pyastar2d."""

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
from public_maps import REFERENCE, command_line, map_file
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

MAPS = ("depot", "warehouse", "100by100_20", "willow_full")
PASSES = 5
EAST, NORTH, WEST, SOUTH = (quarters * math.pi / 2 for quarters in range(4))
# Left, right, bottom, top and heading. They cover 40 % of warehouse.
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
    began = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - began


def prices(planner: Planner) -> NDArray[np.float64]:
    return np.where(planner.costs < 253, 1 + 2 * (planner.costs / 252), np.inf)


def graph(planner: Planner) -> csr_array:
    """The planner's own: eight neighbours, and no step past a blocked corner."""
    padded = np.pad(prices(planner), 1, constant_values=np.inf)
    (height, width), parts = planner.costs.shape, []
    nodes = np.arange(height * width, dtype=np.int32).reshape(height, width)

    def at(dx: int, dy: int) -> NDArray[np.float64]:
        return padded[1 + dy : 1 + dy + height, 1 + dx : 1 + dx + width]

    for dx, dy in [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy]:
        costs = math.hypot(dx, dy) * planner.resolution * (at(0, 0) + at(dx, dy)) / 2
        free = np.isfinite(costs + at(dx, 0) + at(0, dy))
        parts.append((costs[free], nodes[free], nodes[free] + dy * width + dx))
    costs, starts, ends = map(np.concatenate, zip(*parts, strict=True))
    return coo_array((costs, (starts, ends)), shape=(nodes.size, nodes.size)).tocsr()


def matrices(scratch: Path) -> None:
    print("\n| Stations | `matrix`, s | scipy, s | ratio |\n| --- | --- | --- | --- |")
    planner = Planner(map_file("warehouse"), params_file=REFERENCE)
    edges, file = graph(planner), scratch / "stations.csv"
    regions = connected_components(edges)[1]
    floor = np.flatnonzero(regions == np.bincount(regions).argmax())
    for count in (50, 500):
        nodes = np.random.default_rng(1).choice(floor, count, replace=False)
        cells = np.column_stack(np.unravel_index(nodes, planner.costs.shape)[::-1])
        places = (cells + 0.5) * planner.resolution + planner.origin[:2]
        file.write_text("name,x,y\n" + "".join(f"{n},{x},{y}\n" for n, (x, y) in enumerate(places)))
        began = time.perf_counter()
        [found] = command_line("matrix", map_file("warehouse"), file)
        ours = time.perf_counter() - began
        optima = [dijkstra(edges, indices=node)[nodes] for node in nodes]
        theirs = time.perf_counter() - began - ours
        assert np.allclose(found["cost"], optima, rtol=1e-4)
        print(f"| {count} | {ours:.2f} | {theirs:.1f} | {theirs / ours:.1f} |", flush=True)


def queries(name: str) -> list[list[float]]:
    rows = csv.DictReader(map_file(name).with_name("queries.csv").read_text().splitlines())
    return [[float(row[key]) for key in ("start_x", "start_y", "goal_x", "goal_y")] for row in rows]


def search_ms(name: str, scratch: Path, *arguments: object) -> float:
    """The mean over a map's queries, of the median over the passes."""
    file, rows = scratch / "queries.csv", [",".join(map(str, row)) for row in queries(name)]
    file.write_text("\n".join(["start_x,start_y,goal_x,goal_y", *rows * PASSES]))
    plans = command_line("batch", map_file(name), file, "--no-poses", *arguments)
    passes = np.reshape([plan["search_ms"] for plan in plans], (PASSES, -1))
    return float(np.median(passes, 0).mean())


def one_way(scratch: Path) -> None:
    print("\n| Mean search, ms | no zones | ten aisles | ratio |\n| --- | --- | --- | --- |")
    zones = [
        {"name": number, "polygon": [[x0, y0], [x1, y0], [x1, y1], [x0, y1]], "one_way": heading}
        for number, (x0, x1, y0, y1, heading) in enumerate(AISLES)
    ]
    (file := scratch / "zones.yaml").write_text(json.dumps({"zones": zones}))
    for setting in ("landmarks:=16", "landmarks:=0"):
        run = partial(search_ms, "warehouse", scratch, "-p", setting)
        plain, zoned = run(), run("--zones", file)
        print(f"| `{setting}` | {plain:.2f} | {zoned:.2f} | {zoned / plain:.2f} |", flush=True)


def python_row(name: str) -> list[float]:
    planner = Planner(map_file(name), params_file=REFERENCE)
    pairs = [(row[:2], row[2:]) for row in queries(name)]

    def clocks(pair: tuple[list[float], list[float]]) -> tuple[float, float]:
        """One plan by the library's clock and by Python's, so that both see the same machine."""
        began = time.perf_counter()
        plan = planner.plan(*pair)
        wall = time.perf_counter() - began
        return plan.total_ms, 1e3 * wall

    def mean_ms() -> NDArray[np.float64]:
        passes = np.array([[clocks(pair) for pair in pairs] for _ in range(PASSES)])
        return np.asarray(np.median(passes, 0).mean(0))

    _, cold = mean_ms()
    planner.prepare()
    library, warm = mean_ms()
    cells = ((np.array(pairs) - planner.origin[:2]) / planner.resolution).astype(int)[..., ::-1]
    peer = partial(pyastar2d.astar_path, prices(planner).astype(np.float32), allow_diagonal=True)
    theirs = 1e3 * statistics.mean(seconds(peer, *map(tuple, ends)) for ends in cells)
    return [library, warm, warm / library, cold, theirs]


def python() -> None:
    print(f"\n| Mean plan, ms | {' | '.join(MAPS)} |\n|{' --- |' * 5}")
    titles = ["the library", "from Python", "ratio", "from Python, no `prepare`", "pyastar2d"]
    for title, *row in zip(titles, *(python_row(name) for name in MAPS), strict=True):
        print(f"| {title} | {' | '.join(f'{value:.3g}' for value in row)} |")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".*free_thresh")  # Nav2's depot.yaml earns this one.
    with tempfile.TemporaryDirectory() as folder:
        one_way(Path(folder))
        python()
        matrices(Path(folder))
