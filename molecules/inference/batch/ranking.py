"""Keeps the best few of a large screen, in memory that does not grow with the screen."""

import heapq
import itertools
import operator
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import apache_beam as beam
import numpy as np
from apache_beam.transforms.window import GlobalWindows

from molecules.inference.results import PredictionBatch
from molecules.pubchem.batching import BatchFn


@dataclass(frozen=True)
class Ranking:
    """By the first label of the first model. Ties go to the earlier record."""

    count: int
    highest_first: bool


class Candidate(NamedTuple):
    order: tuple[float, str, int]  # The lowest is the best.
    prediction: PredictionBatch  # Of this molecule alone.


class Best(beam.PTransform):
    """Gives one list: the best predictions, in order, each with its rank and SMILES."""

    def __init__(self, ranking: Ranking) -> None:
        super().__init__()
        self._ranking = ranking

    def expand(self, predictions: beam.PCollection) -> beam.PCollection:
        return (
            predictions
            | beam.ParDo(_Shortlist(self._ranking))
            | beam.CombineGlobally(_merge, self._ranking.count)
            | beam.Map(_ranked)
        )


class _Shortlist(BatchFn):
    def __init__(self, ranking: Ranking) -> None:
        self._ranking = ranking

    def start_bundle(self) -> None:
        self._best: list[Candidate] = []
        self._bar = np.inf

    @beam.DoFn.yields_elements
    def process_batch(self, batch: PredictionBatch) -> Iterator[Any]:
        count = self._ranking.count
        predicted = next(iter(batch.by_model.values())).outputs["predictions"][:, 0]
        scores = -predicted if self._ranking.highest_first else predicted
        contenders = np.argsort(scores, kind="stable")[:count]
        for index in contenders[scores[contenders] <= self._bar]:
            alone = batch.take(np.array([index]))
            records = alone.molecules.records
            self._best.append(
                Candidate(
                    (float(scores[index]), records.files[0], int(records.positions[0])), alone
                )
            )
        if len(self._best) >= 1.5 * count:
            self._best = _merge([self._best], count)
            self._bar = self._best[-1].order[0]
        return iter(())

    def finish_bundle(self) -> Iterator[Any]:
        yield GlobalWindows.windowed_value(_merge([self._best], self._ranking.count))


def _merge(shortlists: Iterable[list[Candidate]], count: int) -> list[Candidate]:
    return heapq.nsmallest(count, itertools.chain(*shortlists), key=operator.itemgetter(0))


def _ranked(best: list[Candidate]) -> list[PredictionBatch]:
    from molecules.chem.rdkit_writer import to_smiles

    return [
        replace(alone, extras={"rank": [rank], "smiles": [to_smiles(alone.molecules.records, 0)]})
        for rank, (_, alone) in enumerate(best, 1)
    ]
