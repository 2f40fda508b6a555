"""The class Incident, which opens a file that the node has saved."""

from __future__ import annotations

import os
from typing import Any

from ._core import IncidentCore
from ._planner import File, Planner, _files_and_assignments, _plan_or_raise, _warn
from ._results import Plan


class Incident:
    """One search of the node, with the map, the zones, the marks and the parameters that it had.

    Any parameter can be given by its name, and overrides the saved one. A file or value that is
    refused raises ValueError.

    `planner` plans on the saved costmap. `start`, `goal` and each waypoint in `via` are (x, y) or
    (x, y, yaw). `recorded_status` is the node's result in one word.
    """

    def __init__(self, file: File, **params: Any) -> None:
        _, assignments = _files_and_assignments(None, params)
        self._core = IncidentCore(os.fspath(file), assignments)
        _warn(self._core.warnings)
        places = [(x, y) if yaw is None else (x, y, yaw) for x, y, yaw in self._core.places()]
        self.start, *self.via, self.goal = places
        self.recorded_status = self._core.recorded_status()
        self.planner = Planner.__new__(Planner)
        self.planner._core = self._core.planner()

    def replay(self) -> Plan:
        """Repeats the node's search, with the path that it had kept, or raises PlanError."""
        return _plan_or_raise(self._core.replay())
