"""The results of a plan. Their fields have the same names as in the command line's JSON."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


@dataclass(eq=False)
class Plan:
    """A path. `poses` has a row of x, y and yaw for each pose."""

    poses: NDArray[np.float64] = field(repr=False)
    grid_cost: float
    length: float
    unknown_length: float
    goal_offset: float
    goal_index: int
    expansions: int
    search_ms: float
    total_ms: float
    status: str
    message: str


@dataclass(frozen=True)
class Blocker:
    """The narrowest place on the widest route, its obstacle, and the radius that would fit."""

    x: float
    y: float
    source: str
    fits_radius: float


class PlanError(Exception):
    """There is no path. `status` is the cause in one word, such as "no_valid_path"."""

    def __init__(self, message: str, status: str = "", blocker: Blocker | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.blocker = blocker
