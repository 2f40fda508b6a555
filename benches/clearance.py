"""Measures how close a robot's body comes to a map's obstacles, without any planner's code."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import yaml
from numpy.typing import NDArray
from scipy.ndimage import binary_erosion
from scipy.spatial import KDTree

Floats: TypeAlias = NDArray[np.float64]

# Cell values, as in nav_msgs/OccupancyGrid.
FREE = 0
OCCUPIED = 100
UNKNOWN = -1
# No point of the body moves further than this between two tested poses.
STEP_M = 0.01
# The corners of a rectangle, as multiples of half its sides.
CORNERS = [(-1, -1), (-1, 1), (1, -1), (1, 1)]


@dataclass(frozen=True)
class OccupancyMap:
    """A map's cells, with the row at the origin first. The map is not rotated."""

    cells: NDArray[np.int8]
    origin: tuple[float, float]
    resolution: float

    @staticmethod
    def load(file: Path) -> "OccupancyMap":
        """Reads a YAML file and its binary PGM image as Nav2's map server does in trinary mode."""
        info = yaml.safe_load(file.read_text())
        image = file.with_name(info["image"]).read_bytes()
        width, height = map(int, re.sub(rb"#.*", b"", image[:1000]).split()[1:3])
        grey = np.frombuffer(image[-width * height :], np.uint8).reshape(height, width)[::-1]
        occupancy = grey / 255 if info["negate"] else 1 - grey / 255
        kinds = [occupancy > info["occupied_thresh"], occupancy < info["free_thresh"]]
        cells = np.select(kinds, [OCCUPIED, FREE], UNKNOWN).astype(np.int8)
        return OccupancyMap(cells, tuple(info["origin"][:2]), info["resolution"])

    def coarsened(self, resolution: float) -> "OccupancyMap":
        """The map with cells at least as large. Each old cell goes to the one under its centre."""
        rows, columns = (
            ((np.arange(size) + 0.5) * self.resolution / resolution).astype(int)
            for size in self.cells.shape
        )
        cells = np.full((rows[-1] + 1, columns[-1] + 1), FREE, np.int8)
        # The obstacles come last, so that none is lost.
        for value in (UNKNOWN, OCCUPIED):
            row, column = np.nonzero(self.cells == value)
            cells[rows[row], columns[column]] = value
        return OccupancyMap(cells, self.origin, resolution)


@dataclass(frozen=True)
class Body:
    """A rectangle in the robot's frame, grown by `radius`. A round robot has only the radius."""

    rear: float = 0.0
    front: float = 0.0
    half_width: float = 0.0
    radius: float = 0.0

    @property
    def half_length(self) -> float:
        return (self.front - self.rear) / 2

    @property
    def middle(self) -> float:
        """How far the rectangle's centre is ahead of the robot's origin."""
        return (self.front + self.rear) / 2

    def corners(self) -> list[list[float]]:
        """The rectangle's corners, anticlockwise."""
        left, right = self.half_width, -self.half_width
        return [[self.rear, right], [self.front, right], [self.front, left], [self.rear, left]]


def distance_to_rectangle(x: Floats, y: Floats, half_x: float, half_y: float) -> Floats:
    """The distances from points to a rectangle centred on the origin. They are negative inside."""
    beyond_x, beyond_y = np.abs(x) - half_x, np.abs(y) - half_y
    outside = np.hypot(np.maximum(beyond_x, 0), np.maximum(beyond_y, 0))
    return outside + np.minimum(np.maximum(beyond_x, beyond_y), 0)


def along_segments(poses: Floats, body: Body) -> Floats:
    """Adds poses between a path's own, each as x, y and yaw, so that they are `STEP_M` apart."""
    x, y, yaw = poses[:, 0], poses[:, 1], np.unwrap(poses[:, 2])
    reach = max(math.hypot(*corner) for corner in body.corners())
    motion = np.hypot(np.diff(x), np.diff(y)) + reach * np.abs(np.diff(yaw))
    step_of_pose = np.append(0, np.cumsum(np.floor(motion / STEP_M) + 1))
    steps = np.arange(step_of_pose[-1] + 1)
    return np.column_stack([np.interp(steps, step_of_pose, values) for values in (x, y, yaw)])


class Obstacles:
    """A map's occupied cells, each as a full square. Unknown cells are not obstacles."""

    def __init__(self, grid: OccupancyMap) -> None:
        occupied = grid.cells == OCCUPIED
        # A path cannot reach the inside of an obstacle without crossing its outline.
        outline = np.argwhere(occupied & ~binary_erosion(occupied))
        self.centres = KDTree((outline[:, ::-1] + 0.5) * grid.resolution + grid.origin)
        self.half_cell = grid.resolution / 2

    def clearance(self, body: Body, path: Floats) -> float:
        """The least gap in metres between the body and an obstacle. It is negative on contact."""
        poses = along_segments(path, body)
        headings = np.column_stack([np.cos(poses[:, 2]), np.sin(poses[:, 2])])
        middles = poses[:, :2] + body.middle * headings
        # A cell further than this from the body's middle cannot be the nearest one to the body.
        reach = self.centres.query(middles)[0].min() + 2 * self.half_cell
        reach += math.hypot(body.half_length, body.half_width) - body.half_width
        reach = max(reach, math.hypot(body.half_length, body.half_width) + 2 * self.half_cell)
        pairs = KDTree(middles).sparse_distance_matrix(self.centres, reach, output_type="ndarray")
        x, y = (self.centres.data[pairs["j"]] - middles[pairs["i"]]).T
        cos, sin = headings[pairs["i"]].T
        # Two rectangles are nearest at a corner of one of them, so both sets of corners are tried.
        gaps = []
        for along, across in CORNERS:
            cell_x, cell_y = x + along * self.half_cell, y + across * self.half_cell
            ahead, left = cell_x * cos + cell_y * sin, cell_y * cos - cell_x * sin
            gaps.append(distance_to_rectangle(ahead, left, body.half_length, body.half_width).min())
            forward, sideways = along * body.half_length, across * body.half_width
            body_x, body_y = forward * cos - sideways * sin - x, forward * sin + sideways * cos - y
            gaps.append(distance_to_rectangle(body_x, body_y, self.half_cell, self.half_cell).min())
        return float(min(gaps)) - body.radius
