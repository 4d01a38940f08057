"""The geometry of the report's charts. The template draws them as SVG."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

SIZE = 300  # Of the square that the data fills.


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float

    @classmethod
    def around(cls, title: str, values: np.ndarray) -> "Axis":
        low, high = float(values.min()), float(values.max())
        margin = 0.04 * (high - low) or 0.5 * max(abs(low), 1)
        return cls(title, low - margin, high + margin)

    def place(self, values: np.ndarray) -> np.ndarray:
        return np.round((values - self.low) / (self.high - self.low) * SIZE, 1)

    def ticks(self) -> list[tuple[float, str]]:
        """About five round values, and where they fall."""
        rough = (self.high - self.low) / 6
        power = 10 ** math.floor(math.log10(rough))
        step = min(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        values = step * np.arange(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [(at, f"{value:g}") for at, value in zip(self.place(values), values, strict=True)]


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    series: Mapping[str, np.ndarray]  # Each has rows of x and y.
    as_lines: bool = False
    has_diagonal: bool = False

    def placed(self) -> dict[str, list[tuple[float, float]]]:
        return {
            name: list(
                zip(self.x.place(points[:, 0]), SIZE - self.y.place(points[:, 1]), strict=True)
            )
            for name, points in self.series.items()
            if len(points)
        }
