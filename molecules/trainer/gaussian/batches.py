"""Training molecules in batches on local disk, so that a pass is quick and memory stays flat."""

import tempfile
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

FOLDS = 10


class Batch(NamedTuple):
    terms: sparse.csr_array  # A column for each term of the vocabulary.
    descriptors: np.ndarray
    labels: np.ndarray  # (molecules, labels), or (molecules,) once one is chosen
    folds: np.ndarray

    @property
    def size(self) -> int:
        return len(self.folds)

    def take(self, rows: np.ndarray | slice) -> "Batch":
        return Batch(*(column[rows] for column in self))

    def split(self, size: int) -> Iterator["Batch"]:
        return (self.take(slice(start, start + size)) for start in range(0, self.size, size))

    def join(self, other: "Batch") -> "Batch":
        dense = (np.concatenate(pair) for pair in zip(self[1:], other[1:], strict=True))
        return Batch(sparse.vstack([self.terms, other.terms]), *dense)


class Spool:
    """Batches that can be read again and again, by one reader at a time."""

    def __init__(self, batches: Iterable[Batch]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._shapes = []
        self.fold_sizes = np.zeros(FOLDS, np.int64)
        for batch in batches:
            for array in (batch.terms.data, batch.terms.indices, batch.terms.indptr, *batch[1:]):
                np.save(self._file, array)
            self._shapes.append(batch.terms.shape)
            self.fold_sizes += np.bincount(batch.folds, minlength=FOLDS)

    def __iter__(self) -> Iterator[Batch]:
        self._file.seek(0)
        for shape in self._shapes:
            arrays = [np.load(self._file) for _ in range(2 + len(Batch._fields))]
            yield Batch(sparse.csr_array(tuple(arrays[:3]), shape), *arrays[3:])

    def close(self) -> None:
        self._file.close()


class Sample(NamedTuple):
    molecules: Batch
    distinct: float  # About how many there were to draw from, with exact copies counted once.


def draw_sample(batches: Iterable[Batch], size: int, random: np.random.Generator) -> Sample:
    """Up to `size` molecules at random, without exact copies, which would hide the noise."""
    parts = iter(batches)
    kept = next(parts)
    direction = random.random(kept.terms.shape[1])

    def thinned(batch: Batch) -> Sample:
        labels = np.nansum(np.atleast_2d(batch.labels.T), axis=0)
        lots = (1000 * (batch.terms @ direction + direction[0] * labels)) % 1
        lots, rows = np.unique(lots, return_index=True)
        return Sample(
            batch.take(rows[:size]), size / lots[size - 1] if len(lots) >= size else len(lots)
        )

    for batch in parts:
        kept = kept.join(batch)
        if kept.size > 2 * size:
            kept = thinned(kept).molecules
    return thinned(kept)
