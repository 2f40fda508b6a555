import numpy as np
from numpy.typing import NDArray

_Place = tuple[float, float, float | None]
_Found = tuple[NDArray[np.float64], float, float, float, float, int]
_Blocked = tuple[float, float, str, float]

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
        self, places: list[_Place]
    ) -> tuple[str, str, tuple[int, float, float], _Found | None, _Blocked | None]: ...
    def matrix(self, places: list[_Place]) -> tuple[NDArray[np.float64], list[str]]: ...
    def costs(self) -> NDArray[np.uint8]: ...
    def geometry(self) -> tuple[float, tuple[float, float, float]]: ...
