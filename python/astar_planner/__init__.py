"""An optimal A* planner on occupancy grids. Units are metres and radians, in the map's frame."""

from ._incident import Incident
from ._planner import Planner
from ._results import Blocker, Plan, PlanError

__all__ = ["Blocker", "Incident", "Plan", "PlanError", "Planner"]
