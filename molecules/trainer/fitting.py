"""What every kind of model is given, and gives back."""

from dataclasses import dataclass
from typing import Any

import numpy as np

# `predictions`, and perhaps `intervals` and `in_domain`, each with a row per molecule.
Outputs = dict[str, np.ndarray]
# For each named curve, its (step, value) points.
Curves = dict[str, list[tuple[float, float]]]


@dataclass(frozen=True)
class Settings:
    """None leaves the choice to the model."""

    batch_size: int | None = None
    max_steps: int | None = None
    seed: int = 0


@dataclass(frozen=True)
class Fitted:
    """A trained network, which is a Keras model or a `tf.Module`, and how its loss fell.

    It maps a dict of features, the normalised counts among them, to a dict with `predictions`
    (molecules, labels) and perhaps `intervals` (molecules, labels, 2) and `in_domain` (molecules).
    """

    network: Any
    curves: Curves
