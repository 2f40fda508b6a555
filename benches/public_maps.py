"""The public maps in ASTAR_PLANNER_MAPS, and the command line."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAPS = Path(os.environ["ASTAR_PLANNER_MAPS"])
REFERENCE = MAPS / "reference.yaml"


def map_file(name: str) -> Path:
    return min((MAPS / "ros" / name).glob("*.yaml"), key=lambda file: len(file.name))


def command_line(*arguments: object) -> list[dict[str, Any]]:
    command = ["astar-planner", *map(str, arguments), "--json", "--params-file", str(REFERENCE)]
    output = subprocess.run(command, capture_output=True, check=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def costs(name: str, scratch: Path) -> tuple[NDArray[np.uint8], float]:
    """The cost bytes from the origin up, and the milliseconds that inflation took."""
    file = scratch / "costs.pgm"
    [timing] = command_line("costmap", map_file(name), "--out", file)
    content = file.read_bytes()
    width, height = map(int, content.split(maxsplit=3)[1:3])
    cells = np.frombuffer(content[-width * height :], np.uint8).reshape(height, width)
    return cells[::-1], timing["inflate_ms"]
