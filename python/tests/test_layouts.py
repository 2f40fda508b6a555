"""Patches, zones from a list, and the lengths of a matrix."""

import json
import math
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from astar_planner import PlanError, Planner
from numpy.typing import NDArray

LEFT = (0.525, 0.525)
RIGHT = (5.525, 0.525)
NEAR_DOOR = [(2.5, 0), (3.5, 0), (3.5, 1.2), (2.5, 1.2)]
SHUT = {"name": "door", "polygon": NEAR_DOOR, "keepout": True}


def hall() -> NDArray[np.int8]:
    """6 × 5 m, with a wall up the middle that has a door at each end."""
    cells = np.zeros((100, 120), np.int8)
    cells[20:80, 60] = 100
    return cells


def cost(planner: Planner) -> float:
    """It is rounded, because paths that tie may differ in the last digit."""
    return round(planner.plan(LEFT, RIGHT).grid_cost, 6)


def test_a_patch_gives_the_costs_of_a_new_planner_on_the_patched_map() -> None:
    planner = Planner.from_array(hall(), zones=[SHUT])
    before = planner.occupancy
    values = np.array([[100, -1, 0], [0, 100, 100]])
    planner.patch(planner.index_of((1.01, 2.01)), values)

    expected = hall()
    expected[40:42, 20:23] = values
    assert np.array_equal(planner.occupancy, expected)
    assert np.array_equal(planner.costs, Planner.from_array(expected, zones=[SHUT]).costs)
    assert np.array_equal(before, hall())
    with pytest.raises(ValueError, match="read-only"):
        planner.occupancy[0, 0] = 100


@pytest.mark.parametrize(
    ("corner", "values", "cause"),
    [
        ((99, 0), [[100], [100]], "outside the map"),
        ((0, -1), [[100]], "outside the map"),
        ((2**70, 0), [[100]], "outside the map"),
        ((1.5, 2.0), [[100]], "index_of"),
        ((0, 0), [[254]], "0 to 100"),
        ((0, 0), [100], "2D"),
    ],
)
def test_a_bad_patch_changes_nothing(corner: Any, values: Any, cause: str) -> None:
    planner = Planner.from_array(hall())
    with pytest.raises(ValueError, match=cause):
        planner.patch(corner, values)
    assert np.array_equal(planner.occupancy, hall())


def test_zones_from_a_list_equal_those_from_a_file(tmp_path: Path) -> None:
    zones: list[dict[str, Any]] = [
        SHUT,
        {"name": "lane: [Süd]", "polygon": [[2, 4], [4, 4], [4, 5], [2, 5]], "one_way": 0.0},
        {"name": "wet", "polygon": [[0, 2], [2, 2], [2, 3]], "cost": 150},
    ]
    file = tmp_path / "zones.yaml"
    file.write_text(json.dumps({"zones": zones}))
    from_file = Planner.from_array(hall(), zones_file=file)
    planner = Planner.from_array(hall())
    planner.set_zones({**zone, "polygon": np.array(zone["polygon"])} for zone in zones)
    assert planner.zones == from_file.zones
    assert np.array_equal(planner.costs, from_file.costs)
    with pytest.raises(PlanError, match="Süd"):
        planner.plan(RIGHT, LEFT)

    from_file.set_zones(from_file.zones[1:])
    assert cost(from_file) < cost(planner)
    with pytest.raises(ValueError, match="both given"):
        Planner.from_array(hall(), zones_file=file, zones=zones)
    with pytest.warns(UserWarning, match="no cell"):
        planner.set_zones([{**SHUT, "polygon": [(50, 50), (60, 50), (60, 60)]}])


@pytest.mark.parametrize(
    ("zones", "cause"),
    [
        ([{**SHUT, "one_way": 90}], "degrees"),
        ([{**SHUT, "one_way": math.nan}], "one_way must be"),
        ([{**SHUT, "cost": 253}], "1 to 252"),
        ([{**SHUT, "keep_out": True}], "no key"),
        ([{**SHUT, "polygon": [(0, 0), (1, 1), (1, 0), (0, 1)]}], "polygon"),
        ([{**SHUT, "polygon": object()}], "zone 1: .* is not a number"),
        ([SHUT, SHUT], "twice"),
        (SHUT, "must be a list"),
        ("zones.yaml", "zones_file"),
    ],
)
def test_bad_zones_are_refused_and_the_old_ones_stay(zones: Any, cause: str) -> None:
    planner = Planner.from_array(hall(), zones=[{**SHUT, "name": "old"}])
    with pytest.raises(ValueError, match=cause):
        planner.set_zones(zones)
    assert [zone["name"] for zone in planner.zones] == ["old"]


@pytest.mark.parametrize("rule", [{"keepout": True}, {"cost": 252}, {"one_way": math.pi}, None])
def test_landmark_tables_are_ignored_after_a_cost_falls(rule: dict[str, Any] | None) -> None:
    planner = Planner.from_array(hall())
    unprepared = planner.plan(LEFT, RIGHT)
    if rule is None:
        planner.patch((0, 60), np.full((20, 1), 100))
    else:
        planner.set_zones([{"name": "door", "polygon": NEAR_DOOR, **rule}])
    planner.prepare()
    assert cost(planner) > unprepared.grid_cost + 0.1

    planner.patch((0, 60), np.zeros((20, 1)))
    planner.set_zones([])
    plan = planner.plan(LEFT, RIGHT)
    assert (plan.grid_cost, plan.expansions) == (unprepared.grid_cost, unprepared.expansions)


def test_threads_get_the_cost_of_one_layout_or_the_other() -> None:
    planner = Planner.from_array(hall())
    both_costs = {cost(planner), cost(Planner.from_array(hall(), zones=[SHUT]))}
    is_done = threading.Event()
    seen_costs = set()

    def plan_until_done() -> None:
        while not is_done.is_set():
            seen_costs.add(cost(planner))

    with ThreadPoolExecutor() as pool:
        futures = [pool.submit(plan_until_done) for _ in range(2)]
        try:
            for zones in [[SHUT], []] * 5:
                planner.set_zones(zones)
                seen_costs.add(cost(planner))
                planner.prepare()
        finally:
            is_done.set()
    for future in futures:
        future.result()
    assert seen_costs == both_costs


def test_changes_also_apply_to_a_plan_that_leaves_the_map() -> None:
    planner = Planner.from_array(hall(), allow_outside_map=True)
    assert planner.occupancy_origin == (0, 0, 0) != planner.origin
    far_goal = (15, 0.5)
    planner.patch((0, 90), np.full((30, 1), 100))
    planner.set_zones([SHUT])
    fresh = Planner.from_array(planner.occupancy, allow_outside_map=True, zones=[SHUT])
    assert planner.plan(LEFT, far_goal).grid_cost == fresh.plan(LEFT, far_goal).grid_cost


def test_the_matrix_gives_lengths_in_metres() -> None:
    floor = {"name": "floor", "polygon": [(0, 0), (6, 0), (6, 5), (0, 5)], "cost": 252}
    planner = Planner.from_array(np.zeros((100, 120)), zones=[floor])
    with pytest.warns(UserWarning, match="station 2"):
        costs, lengths = planner.matrix([LEFT, RIGHT, (50, 50)], return_lengths=True)
    assert (costs[0, 1], lengths[0, 1]) == pytest.approx((15, 5), rel=1e-3)
    assert lengths[0, 2] == math.inf
