"""The class Planner. It checks and converts its arguments, and calls the Rust extension."""

from __future__ import annotations

import json
import math
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, Literal, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._core import Core
from ._results import Blocker, Plan, PlanError

File: TypeAlias = str | os.PathLike[str]
# (x, y) or (x, y, yaw).
Place: TypeAlias = Sequence[float] | NDArray[Any]
# The keys are those of a zones file: name, polygon, and any of one_way, cost and keepout.
Zone: TypeAlias = Mapping[str, Any]
# A value for each trip, as [start, goal].
Table: TypeAlias = NDArray[np.float64]
MAX_CELLS = 2**28


class Planner:
    """Plans on one map, for one robot. Threads may share it, and then plan at the same time.

    `map_file` is a map_server YAML file or a Moving AI .map. Any parameter can be given by its
    name, and overrides `params_file`. `zones` is a list as for `set_zones`, in place of a
    `zones_file`. A file or value that is refused raises ValueError.

    `patch` and `set_zones` do not affect a call that another thread has already started.
    """

    # With slots, `planner.robot_radius = 0.3` raises an error instead of silently doing nothing.
    __slots__ = ("__weakref__", "_core")

    def __init__(
        self,
        map_file: File,
        *,
        params_file: File | None = None,
        zones: Iterable[Zone] | None = None,
        **params: Any,
    ) -> None:
        self._core = Core.from_file(
            os.fspath(map_file),
            *_files_and_assignments(params_file, params),
            None if zones is None else _zone_list(zones),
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
        zones: Iterable[Zone] | None = None,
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
            None if zones is None else _zone_list(zones),
        )
        _warn(planner._core.warnings)
        return planner

    def prepare(self) -> None:
        """Builds landmark tables. That takes a moment, and makes plans two to four times faster.

        They stay in use while `patch` and `set_zones` only raise costs. After any other change,
        plans ignore them until `prepare` is called again.
        """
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

    @overload
    def matrix(
        self, stations: Iterable[Place], *, return_lengths: Literal[False] = False
    ) -> Table: ...

    @overload
    def matrix(
        self, stations: Iterable[Place], *, return_lengths: Literal[True]
    ) -> tuple[Table, Table]: ...

    @overload
    def matrix(
        self, stations: Iterable[Place], *, return_lengths: bool
    ) -> Table | tuple[Table, Table]: ...

    def matrix(
        self, stations: Iterable[Place], *, return_lengths: bool = False
    ) -> Table | tuple[Table, Table]:
        """The `grid_cost` of each trip as `[start, goal]`. It is inf if there is no path.

        With `return_lengths`, the result is the costs and the lengths of those paths in metres.
        """
        fields = self._core.matrix([_pose_tuple(station) for station in stations])
        _warn(fields["warnings"])
        if return_lengths:
            return fields["costs"], fields["lengths"]
        return fields["costs"]

    def patch(self, corner: Sequence[int] | NDArray[Any], occupancy: ArrayLike) -> None:
        """Overwrites a rectangle of the map with the 2D array `occupancy`.

        `corner` is the (row, column) that gets `occupancy[0, 0]`. `index_of` finds it for a place.
        """
        row, column = _row_and_column(corner)
        cells = _occupancy_array(occupancy)
        patch_rows, patch_columns = cells.shape
        map_rows, map_columns = self._core.occupancy_shape()
        if not (0 <= row <= map_rows - patch_rows and 0 <= column <= map_columns - patch_columns):
            raise ValueError(
                f"a patch of shape {cells.shape} at row {row} and column {column} reaches "
                f"outside the map, whose shape is {(map_rows, map_columns)}"
            )
        self._core.patch(row, column, cells)

    def set_zones(self, zones: Iterable[Zone]) -> None:
        """Replaces all zones, including those of `zones_file`. If one is refused, nothing changes.

        Each zone is a dict with the keys of a zones file, such as
        `{"name": "spill", "polygon": [(1, 1), (2, 1), (2, 2)], "keepout": True}`.
        """
        _warn(self._core.set_zones(_zone_list(zones)))

    def index_of(self, place: Place) -> tuple[int, int]:
        """The (row, column) of a place in `occupancy`. A place outside it raises ValueError."""
        x, y, _ = _pose_tuple(place)
        index = self._core.index_of(x, y)
        if index is None:
            raise ValueError(f"({x}, {y}) is outside the map")
        return index

    @property
    def zones(self) -> list[dict[str, Any]]:
        """A copy of the zones, in the form that `set_zones` takes."""
        return self._core.zones()

    @property
    def occupancy(self) -> NDArray[np.int8]:
        """A read-only copy of the map with its patches, as `occupancy[y, x]`."""
        occupancy = self._core.occupancy()
        occupancy.flags.writeable = False
        return occupancy

    @property
    def occupancy_origin(self) -> tuple[float, float, float]:
        """Like `origin`, for `occupancy`. They differ if `allow_outside_map` enlarges `costs`."""
        return self._core.occupancy_origin()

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


def _row_and_column(corner: Sequence[int] | NDArray[Any]) -> tuple[int, int]:
    numbers = np.asarray(corner, dtype=object)
    if numbers.shape != (2,) or not all(isinstance(number, Integral) for number in numbers):
        raise ValueError(
            f"corner is (row, column) in whole numbers, not {corner!r}; "
            "index_of converts a place in metres"
        )
    return int(numbers[0]), int(numbers[1])


def _zone_list(zones: Iterable[Zone]) -> list[Zone]:
    if isinstance(zones, str | bytes | Mapping) or not isinstance(zones, Iterable):
        raise ValueError(
            f"zones must be a list with a dict for each zone, not {type(zones).__name__}; "
            "give a file as zones_file"
        )
    return list(zones)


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
