"""Helpers that find the public maps in ASTAR_PLANNER_MAPS and run `astar-planner` on them."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAPS = Path(os.environ["ASTAR_PLANNER_MAPS"])
# The parameter file under which the maps' known optimal costs hold.
REFERENCE = MAPS / "reference.yaml"

# Cost values, as in Nav2's costmap.
MAX_GRADED = 252
INSCRIBED = 253
LETHAL = 254
UNKNOWN = 255


def map_file(name: str) -> Path:
    """A map's main YAML file, which is the one with the shortest name in the map's folder."""
    return min((MAPS / "ros" / name).glob("*.yaml"), key=lambda file: len(file.name))


def command_line(*arguments: object) -> list[dict[str, Any]]:
    """Runs `astar-planner` with the reference parameters, and parses each line of its JSON."""
    command = ["astar-planner", *map(str, arguments), "--json", "--params-file", str(REFERENCE)]
    output = subprocess.run(command, capture_output=True, check=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def costs(name: str, scratch: Path) -> tuple[NDArray[np.uint8], float]:
    """A map's costmap, with the row at the origin first, and the inflation time in milliseconds."""
    file = scratch / "costs.pgm"
    [timing] = command_line("costmap", map_file(name), "--out", file)
    content = file.read_bytes()
    width, height = map(int, content.split(maxsplit=3)[1:3])
    cells = np.frombuffer(content[-width * height :], np.uint8).reshape(height, width)
    return cells[::-1], timing["inflate_ms"]
