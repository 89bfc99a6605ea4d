"""Finding the peak of a smooth function of a few parameters."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from posterity.families.arrays import Array, floats

_MOST_STEPS = 100
_LONGEST_STEP = 2.0


class Surface(ABC):
    """The log marginal likelihood, up to a constant, over a point whose coordinates are free and of like scale."""

    @abstractmethod
    def starts(self) -> list[Array]:
        """Priors from weak to strong, of which the best is climbed from."""

    @abstractmethod
    def height(self, point: Array) -> float: ...

    @abstractmethod
    def slope(self, point: Array) -> Array: ...

    @abstractmethod
    def plateau(self, point: Array) -> float:
        """The height if the keys did not differ at all."""

    @abstractmethod
    def parameters(self, point: Array) -> dict[str, Any]: ...

    def curvature(self, point: Array, slope: Array) -> Array:
        rows = floats([(self.slope(point + 1e-5 * axis) - slope) / 1e-5 for axis in np.eye(len(point))])
        return (rows + rows.T) / 2


def climb(surface: Surface) -> tuple[Array, bool]:
    """The highest point that Newton's method reaches, and whether it came to rest there."""
    point, height = max(((start, surface.height(start)) for start in surface.starts()), key=lambda pair: pair[1])
    for _ in range(_MOST_STEPS):
        slope = surface.slope(point)
        curvature = surface.curvature(point, slope)
        if not np.isfinite(curvature).all():
            break
        sizes, axes = np.linalg.eigh(curvature)
        step = axes @ np.clip(axes.T @ slope / np.maximum(np.abs(sizes), 1e-12), -_LONGEST_STEP, _LONGEST_STEP)
        promised, noise = float(step @ slope), 1e-14 * abs(height)
        if promised < 1e-9 + noise:
            return point + (step if np.abs(step).max() < 0.1 else 0), True
        for shortened in (step / 2**halvings for halvings in range(20)):
            if (reached := surface.height(point + shortened)) > height:
                point, height = point + shortened, reached
                break
        else:
            return point, promised < 1e-4 + 100 * noise
    return point, False
