"""What is taken off a label before it is learned, and put back afterwards."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from molecules.features.structural.terms import Family
from molecules.manifest import LabelSummary
from molecules.trainer.gaussian.basis import Weights
from molecules.trainer.gaussian.batches import Batch

_DOMINATED = 0.03  # The share of a label's deviation that the formula may leave unexplained.
_RESOLUTION = 1e-7  # Of float32, in which labels are stored.


class Baseline(NamedTuple):
    per_term: np.ndarray
    constant: float
    deviation: float  # Of what is left.

    def of(self, batch: Batch) -> np.ndarray:
        return batch.terms @ self.per_term + self.constant

    def remove(self, batch: Batch) -> Batch:
        return batch._replace(labels=(batch.labels - self.of(batch)) / self.deviation)

    def restore(self, weights: Weights) -> Weights:
        scaled = Weights._make(self.deviation * part for part in weights)
        return scaled._replace(
            terms=scaled.terms + self.per_term[:, None], constant=scaled.constant + self.constant
        )


def baseline_of(label: LabelSummary, batches: Iterable[Batch], families: np.ndarray) -> Baseline:
    """The mean, or a sum over the formula where that is nearly all of the label.

    It is so with a total energy from DFT, whose chemistry would otherwise be lost in rounding.
    """
    elements = np.flatnonzero(np.isin(families, [Family.ELEMENT, Family.HYDROGENS]))
    products = np.zeros((len(elements) + 2,) * 2)
    for batch in batches:
        formulas = batch.terms[:, elements].toarray()
        columns = np.column_stack([formulas, np.ones(batch.size), batch.labels - label.mean])
        products += columns.T @ columns
    shares = np.linalg.lstsq(products[:-1, :-1], products[:-1, -1])[0]
    left = math.sqrt(max(products[-1, -1] - shares @ products[:-1, -1], 0) / label.count)

    per_term = np.zeros(len(families))
    if left > _DOMINATED * label.deviation:
        return Baseline(per_term, label.mean, label.deviation)
    per_term[elements] = shares[:-1]
    return Baseline(per_term, label.mean + shares[-1], max(left, _RESOLUTION * label.deviation))
