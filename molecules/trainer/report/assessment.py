"""Everything that a report says about a model on labelled molecules, gathered in one pass."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from molecules.features import rows
from molecules.features.counts import COUNTS
from molecules.manifest import LabelSummary, ModelManifest
from molecules.trainer.dataset import LABELS, Dataset
from molecules.trainer.exported import ExportedModel
from molecules.trainer.fitting import Outputs
from molecules.trainer.report.scores import Score, new_score

MODEL, FOUR_COUNTS, MEAN = "model", "four counts", "always the mean"
INSIDE, OUTSIDE = "in domain", "out of domain"
DRAWN = 12
_PLOTTED, _COMPARED = 2000, 50_000
_DESCRIPTION = [rows.ID, rows.KEY, rows.ATOMS, rows.BONDS]

Columns = Mapping[str, np.ndarray]


class Sample:
    """At most `limit` rows, chosen by structure key so that copies of a molecule stay together."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._parts: list[pd.DataFrame] = []
        self.one_in = 1

    def add(self, frame: pd.DataFrame) -> None:
        self._parts.append(self._thin(frame))
        while sum(map(len, self._parts)) > self._limit:
            self.one_in *= 2
            self._parts = [self._thin(self.frame())]

    def frame(self) -> pd.DataFrame:
        return pd.concat(self._parts, ignore_index=True)

    def _thin(self, frame: pd.DataFrame) -> pd.DataFrame:
        return frame[(frame[rows.KEY].to_numpy() >> 24) % self.one_in == 0]


class LabelAssessment:
    def __init__(self, label: LabelSummary, task: str) -> None:
        self.label = label
        self.scores: dict[str, Score] = defaultdict(lambda: new_score(task))
        self.plotted, self.compared = Sample(_PLOTTED), Sample(_COMPARED)
        self.worst = pd.DataFrame()
        self._covered: int | None = None

    def add(self, frame: pd.DataFrame) -> None:
        """Score rows that have `true`, `predicted` and whatever else the model gives."""
        true, predicted = frame["true"].to_numpy(), frame["predicted"].to_numpy()
        self.scores[MODEL].add(true, predicted)
        if FOUR_COUNTS in frame:
            self.scores[FOUR_COUNTS].add(true, frame[FOUR_COUNTS].to_numpy())
        self.scores[MEAN].add(true, np.full(len(true), self.label.mean))
        if "in_domain" in frame:
            inside = frame["in_domain"].to_numpy()
            self.scores[INSIDE].add(true[inside], predicted[inside])
            self.scores[OUTSIDE].add(true[~inside], predicted[~inside])
        if "low" in frame:
            covered = frame["true"].between(frame["low"], frame["high"])
            self._covered = (self._covered or 0) + int(covered.sum())
        self.plotted.add(frame)
        candidates = frame.assign(error=np.abs(predicted - true))
        self.worst = pd.concat([self.worst, candidates]).nlargest(DRAWN, "error")

    @property
    def count(self) -> int:
        return self.scores[MODEL].count

    @property
    def coverage(self) -> float | None:
        return self._covered / self.count if self._covered is not None and self.count else None

    def conflicts(self) -> tuple[int, list[pd.DataFrame]]:
        """How many molecules have copies whose labels differ, and the copies of the worst."""
        frame = self.compared.frame()
        ranges = frame.groupby(rows.KEY)["true"].agg(["min", "max"])
        gaps = (ranges["max"] - ranges["min"]).loc[lambda gap: gap > 0]
        return len(gaps), [frame[frame[rows.KEY] == key] for key in gaps.nlargest(DRAWN).index]

    def figures(self) -> dict[str, Any]:
        scores = {name: {"molecules": s.count, **s.figures()} for name, s in self.scores.items()}
        return scores | ({} if self.coverage is None else {"interval coverage": self.coverage})


class Assessment:
    def __init__(self, model: ModelManifest) -> None:
        self.labels = [LabelAssessment(label, model.task) for label in model.labels]

    def add(self, columns: Columns, outputs: Outputs, four_counts: np.ndarray | None) -> None:
        """Score a batch that has `labels` and the columns of `features.rows`."""
        self.compare(columns)
        for index, label in enumerate(self.labels):
            results = {"predicted": outputs["predictions"][:, index]}
            if four_counts is not None:
                results[FOUR_COUNTS] = four_counts[:, index]
            if "intervals" in outputs:
                results["low"], results["high"] = outputs["intervals"][:, index].T
            if "in_domain" in outputs:
                results["in_domain"] = outputs["in_domain"]
            label.add(_labelled(columns, index, results))

    def compare(self, columns: Columns) -> None:
        """Look among these molecules too for duplicates whose labels conflict."""
        for index, label in enumerate(self.labels):
            label.compared.add(_labelled(columns, index, {}))

    def figures(self) -> dict[str, Any]:
        return {label.label.name: label.figures() for label in self.labels}


def _labelled(columns: Columns, index: int, results: Columns) -> pd.DataFrame:
    true = columns[LABELS][:, index]
    frame = {name: columns[name] for name in _DESCRIPTION} | {"true": true, **results}
    return pd.DataFrame({name: column[~np.isnan(true)] for name, column in frame.items()})


def assess_on_dataset(model: ExportedModel, dataset: Dataset) -> Assessment:
    def parsed(examples: Any, names: list[str]) -> Columns:
        return {name: column.numpy() for name, column in dataset.parse(examples, names).items()}

    assessment = Assessment(model.manifest)
    for examples in dataset.examples("eval").batch(4096):
        columns = parsed(examples, [*_DESCRIPTION, *COUNTS])
        assessment.add(
            columns, model.predict_examples(examples), model.predict_four_counts(columns)
        )
    for examples in dataset.examples("train").batch(4096):
        assessment.compare(parsed(examples, _DESCRIPTION))
    return assessment
