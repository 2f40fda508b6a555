"""Compares our Nav2 plugin with Nav2's own planners, inside Nav2's planner server.

Source Nav2 (Jazzy or later) and this package, and set ASTAR_PLANNER_MAPS. Then run:

    PYTHONPATH=tests/ros:$PYTHONPATH python3 benches/in_nav2.py

Each planner has a server of its own, because NavFn and Theta* write into the costmap that they are
given. The servers have the same map and settings. They take turns at each query, so a change in the
machine's load affects them alike. Nav2's planners keep their stock settings. Ours gets the keys of
the planner that it replaces, with only `plugin` changed.
"""

import argparse
import contextlib
import csv
import math
import statistics
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rclpy
from ament_index_python.packages import get_package_share_directory
from clearance import Body, Floats, Obstacles, OccupancyMap
from over_dds import pause, quiet_client
from planner_server import Parameters, Plan, PlannerServer
from public_maps import map_file

MAPS = ["depot", "warehouse", "100by100_20", "willow_full"]
TITLES = {
    "ours": "ours",
    "navfn": "NavFn",
    "smac_2d": "Smac 2D",
    "theta_star": "Theta\\*",
    "hybrid": "Smac Hybrid",
    "lattice": "Smac Lattice",
}
OUR_PLUGIN = {"plugin": "astar_planner::AStarPlanner"}
# The time after the first plans, in which ours builds its landmark tables.
SETTLING_TIME_S = 3.0
# How many more plans each planner makes before the timing starts.
WARM_UP_PLANS = 2
# A query is left out if the body is closer than this to an obstacle at either end.
END_CLEARANCE_M = 0.05


@dataclass(frozen=True)
class Robot:
    """A robot, and the planners that are compared for it."""

    title: str
    body: Body
    # The changes to Nav2's stock global costmap.
    costmap: Parameters
    planners: dict[str, Parameters]
    # The name of the file of queries in a map's folder.
    query_file: str
    # The cell size that the planners need, if they cannot use each map's own.
    resolution: float | None = None


def round_robot() -> Robot:
    """The robot and the NavFn section of Nav2's stock parameter file."""
    body = Body(radius=0.22)
    navfn = {
        "plugin": "nav2_navfn_planner::NavfnPlanner",
        "tolerance": 0.5,
        "use_astar": False,
        "allow_unknown": True,
    }
    planners: dict[str, Parameters] = {
        "ours": navfn | OUR_PLUGIN,
        "navfn": navfn,
        "smac_2d": {"plugin": "nav2_smac_planner::SmacPlanner2D"},
        "theta_star": {"plugin": "nav2_theta_star_planner::ThetaStarPlanner"},
    }
    return Robot("A round robot", body, {"robot_radius": body.radius}, planners, "queries.csv")


def reversing_car() -> Robot:
    """The reversing car of benches/drives.rs, which is 1.0 × 0.6 m and has a 1 m turning radius."""
    body = Body(rear=-0.2, front=0.8, half_width=0.3)
    # Smac's fast collision check needs an inflation that reaches the furthest corner of the body.
    costmap = {"footprint": str(body.corners()), "inflation_layer.inflation_radius": 0.9}
    hybrid = {
        "plugin": "nav2_smac_planner::SmacPlannerHybrid",
        "motion_model_for_search": "REEDS_SHEPP",
        "minimum_turning_radius": 1.0,
    }
    samples = Path(get_package_share_directory("nav2_smac_planner")) / "sample_primitives"
    lattice = {
        "plugin": "nav2_smac_planner::SmacPlannerLattice",
        "lattice_filepath": str(samples / "5cm_resolution/1m_turning_radius/ackermann/output.json"),
        "allow_reverse_expansion": True,
    }
    planners = {"ours": hybrid | OUR_PLUGIN, "hybrid": hybrid, "lattice": lattice}
    # Smac Lattice's sample primitives are made for cells of 0.05 m, and warehouse has finer ones.
    return Robot("A reversing car", body, costmap, planners, "reversing_car.csv", resolution=0.05)


def read_queries(map_name: str, robot: Robot, obstacles: Obstacles, count: int) -> list[Floats]:
    """Up to `count` queries, spread evenly over the file. Each is a start pose and a goal pose.

    A map without drives lends the round robot's queries to the car. Missing headings are seeded.
    """
    file = map_file(map_name).with_name(robot.query_file)
    if not file.exists():
        file = file.with_name("queries.csv")
    random = np.random.default_rng(1)

    def read_pose(row: dict[str, str], end: str) -> list[float]:
        yaw = row.get(f"{end}_yaw", random.uniform(-math.pi, math.pi))
        return [float(row[f"{end}_x"]), float(row[f"{end}_y"]), float(yaw)]

    def is_free(pose: Floats) -> bool:
        return obstacles.clearance(robot.body, pose[np.newaxis]) >= END_CLEARANCE_M

    rows = csv.DictReader(file.read_text().splitlines())
    queries = [np.array([read_pose(row, "start"), read_pose(row, "goal")]) for row in rows]
    queries = [query for query in queries if all(map(is_free, query))]
    count = min(count, len(queries))
    return [queries[number * len(queries) // count] for number in range(count)]


@dataclass(frozen=True)
class Result:
    """One planner's figures on one map."""

    first_ms: float
    # These two lists cover only the queries that every planner solved, in the same order.
    times_ms: list[float]
    lengths: list[float]
    # This list has an entry for each query that this planner solved.
    clearances: list[float]
    query_count: int


def length(plan: Plan, query: Floats) -> float:
    """The path's length. A path that stops short of either end is charged the straight gap."""
    corners = np.vstack([query[0], plan.poses, query[1]])[:, :2]
    return float(np.hypot(*np.diff(corners, axis=0).T).sum())


def measure(map_name: str, robot: Robot, planners: list[str], count: int) -> dict[str, Result]:
    occupancy = OccupancyMap.load(map_file(map_name))
    if robot.resolution:
        occupancy = occupancy.coarsened(robot.resolution)
    obstacles = Obstacles(occupancy)
    queries = read_queries(map_name, robot, obstacles, count)
    with contextlib.ExitStack() as stack:
        servers = {}
        for planner in planners:
            client = stack.enter_context(quiet_client())
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            section = robot.planners[planner]
            servers[planner] = PlannerServer(client, occupancy, robot.costmap, section, scratch)

        def ask_all(query: Floats) -> dict[str, Plan | None]:
            return {planner: server.plan(query) for planner, server in servers.items()}

        # The untimed plans run from goal to start, so that no planner can reuse one later.
        first = ask_all(queries[0][::-1])
        pause(client, SETTLING_TIME_S)
        for query in queries[-WARM_UP_PLANS:]:
            ask_all(query[::-1])
        answers = [ask_all(query) for query in queries]

    def result(planner: str) -> Result:
        solved = [
            (plan, query, all(answer.values()))
            for answer, query in zip(answers, queries, strict=True)
            if (plan := answer[planner])
        ]
        first_plan = first[planner]
        return Result(
            first_ms=first_plan.milliseconds if first_plan else math.nan,
            times_ms=[plan.milliseconds for plan, _, by_all in solved if by_all],
            lengths=[length(plan, query) for plan, query, by_all in solved if by_all],
            clearances=[obstacles.clearance(robot.body, plan.poses) for plan, _, _ in solved],
            query_count=len(queries),
        )

    return {planner: result(planner) for planner in planners}


def mean(values: list[float]) -> float:
    return statistics.fmean(values) if values else math.nan


def median(values: list[float]) -> float:
    return statistics.median(values) if values else math.nan


def number(value: float) -> str:
    """Three significant digits without an exponent, or a dash if there is no value."""
    if math.isnan(value):
        return "–"
    return np.format_float_positional(value, precision=3, fractional=False, trim="-")


def print_row(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(titles)
    print_row(["---"] * len(titles))


def print_map(map_name: str, results: dict[str, Result]) -> None:
    """Prints a row for each planner. Lengths are relative to those of the first planner."""
    baseline = next(iter(results.values()))
    for planner, result in results.items():
        ratios = [own / other for own, other in zip(result.lengths, baseline.lengths, strict=True)]
        times_ms = median(result.times_ms), mean(result.times_ms), result.first_ms
        print_row(
            [
                f"{map_name} ({len(result.times_ms)})" if result is baseline else "",
                TITLES[planner],
                *map(number, times_ms),
                f"{len(result.clearances)} of {result.query_count}",
                f"{mean(ratios):.3f}",
                f"{min(result.clearances, default=math.nan):.3f}",
                sum(clearance < 0 for clearance in result.clearances),
            ]
        )


def print_ratios(results: dict[str, dict[str, Result]], planners: list[str]) -> None:
    """Prints each planner's time over that of the first planner."""
    baseline, *others = planners

    def ratios(planner: str, average: Callable[[list[float]], float]) -> list[float]:
        by_map = [
            average(on_map[planner].times_ms) / average(on_map[baseline].times_ms)
            for on_map in results.values()
        ]
        return [*by_map, math.exp(mean([math.log(ratio) for ratio in by_map]))]

    print_header(f"Time over {TITLES[baseline]}, median / mean", *results, "geometric mean")
    for planner in others:
        pairs = zip(ratios(planner, median), ratios(planner, mean), strict=True)
        print_row([TITLES[planner], *(" / ".join(map(number, pair)) for pair in pairs)])


def compare(robot: Robot, maps: list[str], chosen: list[str], count: int) -> None:
    """Measures and prints the tables for one robot, unless none of its planners is chosen."""
    planners = [planner for planner in robot.planners if planner in chosen]
    if not planners or count <= 0:
        return
    print(f"\n{robot.title}. Times and lengths cover the queries that every planner solved.")
    print_header(
        "Map (solved by all)",
        "planner",
        "median ms",
        "mean ms",
        "first plan, ms",
        "solved",
        f"length over {TITLES[planners[0]]}",
        "least clearance, m",
        "paths with contact",
    )
    results = {}
    for map_name in maps:
        results[map_name] = measure(map_name, robot, planners, count)
        print_map(map_name, results[map_name])
    if len(planners) > 1:
        print_ratios(results, planners)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--maps", nargs="+", choices=MAPS, default=MAPS)
    parser.add_argument("--planners", nargs="+", choices=list(TITLES), default=list(TITLES))
    parser.add_argument(
        "--queries", type=int, default=50, help="for the round robot on each map (0 skips it)"
    )
    parser.add_argument(
        "--drives", type=int, default=40, help="for the car on each map (0 skips it)"
    )
    options = parser.parse_args()
    rclpy.init()
    compare(round_robot(), options.maps, options.planners, options.queries)
    compare(reversing_car(), options.maps, options.planners, options.drives)


if __name__ == "__main__":
    main()
