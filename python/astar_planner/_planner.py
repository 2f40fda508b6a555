"""The class Planner. It checks and converts its arguments, and calls the Rust extension."""

from __future__ import annotations

import json
import math
import os
import warnings
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._core import Core
from ._results import Blocker, Plan, PlanError

File: TypeAlias = str | os.PathLike[str]
# (x, y) or (x, y, yaw).
Place: TypeAlias = Sequence[float] | NDArray[Any]
MAX_CELLS = 2**28


class Planner:
    """Plans on one map, for one robot. Threads may share it, and then plan at the same time.

    `map_file` is a map_server YAML file or a Moving AI .map. Any parameter can be given by its
    name, and overrides `params_file`. A file or value that is refused raises ValueError.
    """

    # With slots, `planner.robot_radius = 0.3` raises an error instead of silently doing nothing.
    __slots__ = ("__weakref__", "_core")

    def __init__(self, map_file: File, *, params_file: File | None = None, **params: Any) -> None:
        self._core = Core.from_file(
            os.fspath(map_file), *_files_and_assignments(params_file, params)
        )
        _warn(self._core.warnings)

    @classmethod
    def from_array(
        cls,
        occupancy: ArrayLike,
        resolution: float = 0.05,
        origin: Place = (0.0, 0.0, 0.0),
        *,
        params_file: File | None = None,
        **params: Any,
    ) -> Planner:
        """`occupancy[y, x]` is from 0 to 100, or -1 for unknown. Row 0 is at the origin."""
        x, y, yaw = _pose_tuple(origin)
        planner = cls.__new__(cls)
        planner._core = Core.from_array(
            _occupancy_array(occupancy),
            resolution,
            (x, y, yaw or 0.0),
            *_files_and_assignments(params_file, params),
        )
        _warn(planner._core.warnings)
        return planner

    def prepare(self) -> None:
        """Builds landmark tables. That takes a moment, and makes plans two to four times faster."""
        self._core.prepare()

    def plan(self, start: Place, goal: Place, via: Iterable[Place] = ()) -> Plan:
        """Finds the cheapest path through the waypoints in `via`, or raises PlanError.

        The yaw of the goal and of each waypoint is optional.
        """
        waypoints = [_pose_tuple(waypoint) for waypoint in via]
        return _plan_or_raise(self._core.plan(_pose_tuple(start), [_pose_tuple(goal)], waypoints))

    def plan_to_cheapest(self, start: Place, goals: Iterable[Place]) -> Plan:
        """Plans to whichever goal is cheapest. The plan's `goal_index` says which."""
        goal_tuples = [_pose_tuple(goal) for goal in goals]
        return _plan_or_raise(self._core.plan(_pose_tuple(start), goal_tuples, []))

    def matrix(self, stations: Iterable[Place]) -> NDArray[np.float64]:
        """The `grid_cost` of each trip as `[start, goal]`. It is inf if there is no path."""
        costs, warning_texts = self._core.matrix([_pose_tuple(station) for station in stations])
        _warn(warning_texts)
        return costs

    @property
    def costs(self) -> NDArray[np.uint8]:
        """The cost bytes, as `costs[y, x]`. They are read-only."""
        costs = self._core.costs()
        costs.flags.writeable = False
        return costs

    @property
    def resolution(self) -> float:
        """The side of a cell of `costs`."""
        return self._core.resolution()

    @property
    def origin(self) -> tuple[float, float, float]:
        """The outer corner of `costs[0, 0]`, and the direction of the rows."""
        return self._core.origin()


def _plan_or_raise(fields: dict[str, Any]) -> Plan:
    if fields["status"] == "ok":
        return Plan(**fields)
    blocker = Blocker(**fields["blocker"]) if fields["blocker"] else None
    raise PlanError(fields["message"], fields["status"], blocker)


def _pose_tuple(place: Place) -> tuple[float, float, float | None]:
    numbers = np.asarray(place, dtype=object)
    if numbers.shape not in ((2,), (3,)) or not all(
        isinstance(number, Real) and math.isfinite(number) for number in numbers
    ):
        raise ValueError(f"a place is (x, y) or (x, y, yaw) in finite numbers, not {place!r}")
    x, y, *yaw = numbers
    if yaw and abs(yaw[0]) > math.tau + 0.02:
        warnings.warn(f"the yaw {yaw[0]} looks like degrees, but is read as radians", stacklevel=3)
    return x, y, yaw[0] if yaw else None


def _occupancy_array(occupancy: ArrayLike) -> NDArray[np.int8]:
    cells = np.asarray(occupancy)
    if cells.ndim != 2 or not 0 < cells.size <= MAX_CELLS:
        raise ValueError(f"occupancy must be 2D, with 1 to 2^28 cells, not of shape {cells.shape}")
    # Booleans are refused, because True would become an occupancy of 1, which is free space.
    if cells.dtype.kind not in "iuf":
        raise ValueError(f"occupancy must be numbers, not {cells.dtype}; an obstacle is 100")
    if not (cells.min() >= -1 and cells.max() <= 100 and (cells.astype(np.int8) == cells).all()):
        raise ValueError(
            "occupancy must be whole numbers from 0 to 100, or -1 for unknown; "
            f"it runs from {cells.min()} to {cells.max()}"
        )
    if cells.max() == 1:
        warnings.warn("the highest occupancy is 1, but an obstacle is 100", stacklevel=3)
    return cells.astype(np.int8)


def _files_and_assignments(
    file: File | None, params: dict[str, Any]
) -> tuple[list[str], list[str]]:
    def to_json_type(value: Any) -> Any:
        return value.tolist() if isinstance(value, np.ndarray | np.generic) else os.fspath(value)

    params = {name: value for name, value in params.items() if value is not None}
    texts = (
        json.dumps(value, default=to_json_type, ensure_ascii=False) for value in params.values()
    )
    assignments = [f"{name}:={text}" for name, text in zip(params, texts, strict=True)]
    return [] if file is None else [os.fspath(file)], assignments


def _warn(texts: list[str]) -> None:
    for text in texts:
        warnings.warn(text, stacklevel=3)
