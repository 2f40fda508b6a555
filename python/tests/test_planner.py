"""The installed package, beside scipy's Dijkstra."""

import itertools
import math
import pickle
import re
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from astar_planner import PlanError, Planner
from scipy.sparse import dok_array
from scipy.sparse.csgraph import dijkstra

ROOT = Path(__file__).resolve().parents[2]
WAREHOUSE = ROOT / "config/sim/warehouse.yaml"


def room(door=12):
    """3 × 2 m, with a wall up the middle whose door is at the top."""
    cells = np.zeros((40, 60), np.int8)
    cells[:, 30] = 100
    cells[38 - door : 38, 30] = 0
    return cells


def graph(costs):
    prices = np.where(costs < 253, 1 + 2 * (costs / 252), np.inf)
    edges, (height, width) = dok_array((costs.size, costs.size)), costs.shape
    for (y, x), dy, dx in itertools.product(np.ndindex(costs.shape), (-1, 0, 1), (-1, 0, 1)):
        v, u = y + dy, x + dx
        if 0 <= v < height and 0 <= u < width and prices[[y, y, v, v], [x, u, x, u]].max() < np.inf:
            edges[y * width + x, v * width + u] = (
                math.hypot(dx, dy) * (prices[y, x] + prices[v, u]) / 2
            )
    return edges.tocsr() * 0.05


def test_plans_and_the_matrix_have_dijkstras_costs():
    planner = Planner.from_array(room(), resolution=0.05, origin=(10, -1, 0))
    cells = [(3, 4), (55, 8), (10, 35)]
    stations = [(10 + (x + 0.5) * 0.05, -1 + (y + 0.5) * 0.05) for x, y in cells]
    nodes = [y * 60 + x for x, y in cells]
    optima = dijkstra(graph(planner.costs), indices=nodes)[:, nodes]
    assert planner.matrix(np.array(stations)) == pytest.approx(optima, rel=1e-4)
    for _ in range(2):
        plan = planner.plan(stations[0], (*stations[1], 1.5))
        assert plan.grid_cost == pytest.approx(optima[0, 1], rel=1e-4)
        assert plan.poses[-1].tolist() == [*stations[1], 1.5] and plan.status == "ok"
        assert plan.length == pytest.approx(np.hypot(*np.diff(plan.poses[:, :2], axis=0).T).sum())
        planner.prepare()
    assert planner.plan_to_cheapest(stations[0], stations[1:]).goal_index == 1


def test_a_plan_passes_its_waypoints_in_order_and_a_failure_names_its_leg():
    planner = Planner.from_array(room())
    via = [(1.0, 0.4), (0.4, 1.5, 2.0)]
    for waypoints in (via, np.array([place[:2] for place in via])):
        positions = planner.plan((0.4, 0.4), (2.5, 0.4), via=waypoints).poses[:, :2]
        distances = [np.linalg.norm(positions - place[:2], axis=1) for place in via]
        assert max(each.min() for each in distances) < 1e-6
        assert distances[0].argmin() < distances[1].argmin()
    with pytest.raises(PlanError, match=r"^leg 2 of 3: ") as caught:
        planner.plan((0.4, 0.4), (2.5, 0.4), via=[(1.0, 0.4), (9.0, 9.0)])
    assert caught.value.status == "goal_outside_map"
    with pytest.raises(ValueError, match="a place is"):
        planner.plan((0.4, 0.4), (2.5, 0.4), via=(1.0, 0.4))


def test_a_failure_has_its_status_and_blocker_and_can_be_pickled():
    with pytest.raises(PlanError, match="the widest way is 0.40 m") as caught:
        Planner.from_array(room(door=7)).plan((0.5, 0.5), (2.5, 0.5))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.status, error.blocker.source) == ("no_valid_path", "map")
    smaller = {"robot_radius": error.blocker.fits_radius - 0.001, "footprint_padding": 0}
    assert Planner.from_array(room(door=7), **smaller).plan((0.5, 0.5), (2.5, 0.5)).length > 2


def test_a_station_off_the_map_is_named_and_the_rest_is_computed():
    with pytest.warns(UserWarning, match="station 1 .* outside the map"):
        costs = Planner(WAREHOUSE).matrix([(1, 1), (99, 4), (9, 4)])
    assert np.isinf(costs).tolist() == [[False, True, False], [True] * 3, [False, True, False]]


def test_parameters_come_from_files_lists_and_arrays(tmp_path):
    file = tmp_path / "zones ü: #1.yaml"
    file.write_text(
        "zones: [{name: west, polygon: [[2, 0], [6, 0], [6, 2], [2, 2]], one_way: 3.14}]"
    )
    outline = np.array([[-0.2, -0.2], [0.5, -0.2], [0.5, 0.2], [-0.2, 0.2]])
    car = {"motion_model": "ackermann", "footprint": outline, "allow_reverse": np.True_}
    car["minimum_turning_radius"] = 0.4
    planner = Planner(WAREHOUSE, params_file=ROOT / "config/planner.yaml", zones_file=file, **car)
    poses = planner.plan((1, 0.8, 0), (7.5, 0.8, math.pi)).poses
    assert poses[:, 1].max() > 2.2 and poses[-1, 2] == math.pi


def test_the_arrays_type_and_order_do_not_matter():
    same = [
        room().astype(float),
        np.asfortranarray(room()),
        room()[::-1].copy()[::-1],
        room().tolist(),
    ]
    assert all(
        (Planner.from_array(a).costs == Planner.from_array(room()).costs).all() for a in same
    )


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Planner("missing.yaml"), "missing.yaml"),
        (lambda: Planner(WAREHOUSE, robot_radius=-1), "robot_radius"),
        (lambda: Planner(WAREHOUSE, robot_raduis=0.3), "robot_radius"),
        (lambda: Planner(WAREHOUSE, zones_file="missing.yaml"), "missing.yaml"),
        (lambda: Planner.from_array(room()[0]), "2D"),
        (lambda: Planner.from_array(room() > 0), "bool"),
        (lambda: Planner.from_array(room() * 2.55), "0 to 100"),
        (lambda: Planner.from_array(room() * math.nan), "0 to 100"),
        (lambda: Planner.from_array(room(), resolution=0), "resolution"),
        (lambda: Planner.from_array(np.broadcast_to(0, (2**15, 2**15))), "2\\^28"),
        (lambda: Planner(WAREHOUSE).plan((1, math.nan), (2, 1)), "finite"),
        (lambda: Planner(WAREHOUSE).plan(4, 7.2), "a place is"),
        (lambda: Planner(WAREHOUSE).plan((1, 1), [(2, 1), (3, 1)]), "a place is"),
        (lambda: Planner(WAREHOUSE).costs.fill(254), "read-only"),
        (lambda: Planner(WAREHOUSE).plan_to_cheapest((1, 1), []), "no goals"),
        (lambda: Planner(WAREHOUSE).matrix([(1, 1)] * 2001), "2000"),
    ],
)
def test_bad_input_raises_with_the_cause(call, words):
    with pytest.raises(ValueError, match=words):
        call()


def test_what_would_do_nothing_or_something_else_is_not_taken_in_silence():
    planner = Planner(WAREHOUSE, zones_file=None)
    with pytest.raises(AttributeError):
        planner.robot_radius = 0.7
    with pytest.warns(UserWarning, match="degrees"):
        planner.plan((1, 1), (2, 1, 90))


def test_threads_share_a_planner():
    planner, goals = Planner(WAREHOUSE), [(x, 0.8) for x in np.linspace(2, 8, 40)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda goal: planner.plan((4, 7.2), goal).grid_cost, goals))
    assert together == [planner.plan((4, 7.2), goal).grid_cost for goal in goals]


@pytest.fixture
def no_switching():
    """Another thread then runs only while this one has given the GIL up."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    yield
    sys.setswitchinterval(usual)


@pytest.fixture
def ctrl_c():
    """A shell starts its background jobs with the signal ignored, and Python keeps it so."""
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, usual)


@pytest.mark.parametrize("work", ["plan", "matrix", "prepare"])
def test_the_gil_is_released_and_ctrl_c_ends_the_work(work, no_switching, ctrl_c):
    cells = np.zeros((4000, 4000), np.int8)
    cells[30::60, :-30] = cells[60::60, 30:] = 100
    planner = Planner.from_array(cells, max_planning_time=0, inflation_radius=2)
    ends, began, outcomes = [(0.7, 0.7), (100, 198.8)], threading.Event(), []
    thread = threading.Thread(target=lambda: began.wait() and signal.raise_signal(signal.SIGINT))
    thread.start()

    def note(_, event, function):
        if event.startswith("c_") and function.__name__ == work:
            outcomes.append(event)

    sys.setprofile(note)
    with pytest.raises(KeyboardInterrupt):
        began.set()
        getattr(planner, work)(*{"plan": ends, "matrix": [ends * 20], "prepare": []}[work])
    sys.setprofile(None)
    thread.join()
    assert outcomes == ["c_call", "c_exception"], "it ran to its end, and left the signal pending"


def test_the_manuals_examples_run_and_plot(tmp_path, monkeypatch):
    (tmp_path / "config").symlink_to(ROOT / "config")
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)
    exec("".join(examples), {})
    assert (tmp_path / "path.png").read_bytes().startswith(b"\x89PNG")


def test_an_unsupported_layer_is_refused_until_it_is_disabled():
    nav2_file = str(ROOT / "tests/data/nav2_params.yaml")
    with pytest.raises(ValueError, match="people.plugin.*disable its layer"):
        Planner(WAREHOUSE, nav2_params_file=nav2_file)
    planner = Planner(WAREHOUSE, nav2_params_file=nav2_file, **{"people.enabled": False})
    assert planner.plan((1.0, 0.8), (8.0, 0.8)).length >= 7.0


def test_a_parameter_file_gives_the_same_costs_as_in_the_node(monkeypatch):
    """The Rust tests compare the engine, the command line and the library with the same image."""
    monkeypatch.chdir(ROOT)
    folder = Path("tests/data/one_costmap")
    planner = Planner(folder / "map.yaml", params_file=folder / "planner.yaml")
    pixels = (folder / "costs.pgm").read_bytes()[-planner.costs.size :]
    assert planner.costs[::-1].tobytes() == pixels
