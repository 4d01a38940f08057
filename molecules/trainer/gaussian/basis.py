"""A molecule as one long vector of features, without ever writing a batch of them out."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from molecules.features.structural.terms import FAMILIES
from molecules.trainer.gaussian.batches import Batch
from molecules.trainer.gaussian.landmarks import Landmarks, similarity

# Features in one block share a prior variance. Each family of terms is a block, and so are these.
CONSTANT, DESCRIPTORS, SIMILARITIES, UNUSED = range(FAMILIES, FAMILIES + 4)


class Weights(NamedTuple):
    """What each part of a molecule adds to a prediction. Each has a column per prediction."""

    terms: np.ndarray
    constant: np.ndarray
    descriptors: np.ndarray
    similarities: np.ndarray


class Features(NamedTuple):
    """A batch, in the parts that `Weights` multiply."""

    terms: sparse.csr_array
    constant: np.ndarray
    descriptors: np.ndarray
    similarities: np.ndarray

    def times(self, weights: Weights) -> np.ndarray:
        return np.sum([own @ weight for own, weight in zip(self, weights, strict=True)], axis=0)

    def transposed_times(self, values: np.ndarray) -> Weights:
        rough = values.astype(np.float32)  # Spares the largest part a copy in float64.
        return Weights._make([*(own.T @ values for own in self[:-1]), self.similarities.T @ rough])


class Basis:
    def __init__(self, families: np.ndarray, landmarks: Landmarks) -> None:
        self.families, self._landmarks = families, landmarks
        parts = [
            np.where(np.arange(len(families)) < FAMILIES, UNUSED, families),
            np.full(1, CONSTANT),
            np.full(len(landmarks.centre), DESCRIPTORS),
            np.full(len(landmarks), SIMILARITIES),
        ]
        self.blocks = np.concatenate(parts)  # Of each feature.
        self._ends = np.cumsum([len(part) for part in parts])

    def features(self, batch: Batch) -> Features:
        return Features(
            batch.terms,
            np.ones((batch.size, 1)),
            batch.descriptors - self._landmarks.centre,
            similarity(self._landmarks.distances(batch.descriptors)).numpy(),
        )

    def unpack(self, vectors: np.ndarray) -> Weights:
        terms, constant, descriptors, white = np.split(vectors, self._ends[:-1])
        similarities = (self._landmarks.whitening @ white).astype(np.float32)
        return Weights(terms, constant, descriptors, similarities)

    def pack(self, gradients: Weights) -> np.ndarray:
        """The transpose of `unpack`."""
        return np.vstack([*gradients[:-1], self._landmarks.whitening.T @ gradients.similarities])

    def kernels(self, sample: Batch) -> Iterator[tuple[int, np.ndarray]]:
        """Each block that varies, with the inner products of the sample's molecules within it."""
        features = self.features(sample)
        columns = features.terms.tocsc().astype(np.float64)
        for family in np.unique(self.blocks[self.blocks < FAMILIES]):
            yield family, _inner_products(columns[:, self.blocks[: len(self.families)] == family])
        white = features.similarities @ self._landmarks.whitening
        descriptors = features.descriptors.astype(np.float64)
        yield DESCRIPTORS, descriptors @ descriptors.T
        yield SIMILARITIES, white @ white.T


def _inner_products(columns: sparse.csc_array) -> np.ndarray:
    is_common = np.diff(columns.indptr) > columns.shape[0] / 30  # Quicker as a dense matrix.
    common, rare = columns[:, is_common].toarray(), columns[:, ~is_common]
    return common @ common.T + (rare @ rare.T).toarray()
