"""A batch of predictions, and the JSON that it is written as."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import orjson

from molecules.chem.batch import MoleculeBatch
from molecules.trainer.fitting import Outputs


@dataclass(frozen=True, eq=False)
class ModelResult:
    label_names: list[str]
    outputs: Outputs

    def take(self, indices: np.ndarray) -> "ModelResult":
        return replace(self, outputs={name: own[indices] for name, own in self.outputs.items()})


@dataclass(frozen=True, eq=False)
class PredictionBatch:
    """Each model's outputs have a row for each of `molecules.accepted_rows()`."""

    molecules: MoleculeBatch
    by_model: Mapping[str, ModelResult]
    # What a ranking adds to each accepted row: its `rank` and `smiles`.
    extras: Mapping[str, list] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.molecules)

    def ids(self) -> list[int | str]:
        ids = self.molecules.ids
        return (
            [ids[row] for row in self.molecules.accepted_rows()] if self.molecules.reasons else ids
        )

    def results(self) -> list[dict[str, Any]]:
        """A dict for each accepted molecule."""
        outputs = {model: own.outputs for model, own in self.by_model.items()}
        return format_results({"id": self.ids(), **self.extras}, outputs)

    def json_lines(self) -> list[bytes]:
        return [orjson.dumps(result) for result in self.results()]

    def take(self, indices: np.ndarray) -> "PredictionBatch":
        """A copy of some of the accepted molecules, counting only those."""
        molecules = self.molecules.take(self.molecules.accepted_rows()[indices])
        by_model = {model: own.take(indices) for model, own in self.by_model.items()}
        return PredictionBatch(molecules, by_model)


def format_results(leading: Mapping[str, list], by_model: Mapping[str, Outputs]) -> list[dict]:
    """Columns as a dict for each row. With several models, each has its part under `models`."""
    results: list[dict] = [{} for _ in leading["id"]]
    _fill(results, leading)
    for model, outputs in by_model.items():
        parts = results
        if len(by_model) > 1:
            parts = [result.setdefault("models", {}).setdefault(model, {}) for result in results]
        _fill(parts, {name: as_written(column) for name, column in outputs.items()})
    return results


def _fill(rows: list[dict], columns: Mapping[str, list]) -> None:
    for name, column in columns.items():
        for row, value in zip(rows, column, strict=True):
            row[name] = value


def as_written(values: np.ndarray) -> list:
    """Python values with a float32's own digits: 19.41, where `tolist` gives 19.40999984741211."""
    return orjson.loads(
        orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY)
    )
