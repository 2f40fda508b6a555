from typing import Any

import numpy as np
from numpy.typing import NDArray

_PoseTuple = tuple[float, float, float | None]

class Core:
    warnings: list[str]
    @staticmethod
    def from_file(file: str, params_files: list[str], assignments: list[str]) -> Core: ...
    @staticmethod
    def from_array(
        occupancy: NDArray[np.int8],
        resolution: float,
        origin: tuple[float, float, float],
        params_files: list[str],
        assignments: list[str],
    ) -> Core: ...
    def prepare(self) -> None: ...
    def plan(
        self, start: _PoseTuple, goals: list[_PoseTuple], via: list[_PoseTuple]
    ) -> dict[str, Any]: ...
    def matrix(self, stations: list[_PoseTuple]) -> tuple[NDArray[np.float64], list[str]]: ...
    def costs(self) -> NDArray[np.uint8]: ...
    def resolution(self) -> float: ...
    def origin(self) -> tuple[float, float, float]: ...
