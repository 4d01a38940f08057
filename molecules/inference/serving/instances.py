"""The instances of a request, each answered in its place."""

import base64
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from google.protobuf.message import DecodeError

from molecules.chem.batch import RecordError
from molecules.chem.sdf.molfile import is_molfile
from molecules.features.counts import COUNTS
from molecules.features.featurizer import schema_of
from molecules.inference.model import Model
from molecules.inference.outcomes import (
    Outcome,
    by_kind,
    predict_texts,
    refusal,
    warm_up,
    without_id,
)
from molecules.inference.results import format_results

MAX_COUNT = 1_000_000
_UNKNOWN = 'an instance is a SMILES string, a molfile, {"b64": example} or the four counts'

# What an instance is, and its value ready for the model; or "refused", and why.
Reading = tuple[str, Any]


class MoleculeAnswers:
    """Answers instances with one molecule model, or with several."""

    def __init__(self, model: Model) -> None:
        warm_up(model)
        self._model = model
        self._columns = {name for choice in model.choices for name in schema_of(choice).names}

    def __call__(self, instances: Sequence[Any]) -> list[dict[str, Any]]:
        from_texts = functools.partial(predict_texts, self._model)
        ways = {"smiles": from_texts, "molfile": from_texts}
        return answer(
            instances, self._read, ways | {"example": self._examples, "counts": self._counts}
        )

    def _read(self, instance: Any) -> Reading:
        if isinstance(instance, str):
            if not instance.strip():
                raise RecordError("the instance is empty")
            if is_molfile(instance):
                return "molfile", instance.encode()
            return "smiles", instance.strip()
        if is_example(instance):
            return "example", read_example(instance, self._columns)
        counts = _read_counts(instance)
        if self._columns != set(COUNTS):
            raise RecordError("this model needs more than the four counts: send the molecule")
        return "counts", counts

    def _examples(self, examples: Sequence[bytes]) -> list[Outcome]:
        exports = self._model.exports.items()
        by_model = {name: export.predict_examples(examples) for name, export in exports}
        results = format_results({"id": list(examples)}, by_model)
        is_finite = np.all(
            [np.isfinite(outputs["predictions"]).all(axis=1) for outputs in by_model.values()], 0
        )
        return [
            Outcome(without_id(result)) if finite else refusal("the model gives no finite result")
            for result, finite in zip(results, is_finite, strict=True)
        ]

    def _counts(self, counts: Sequence[dict[str, int]]) -> list[Outcome]:
        results = self._model.predict_dicts(counts, range(len(counts)))
        return [Outcome(without_id(result)) for result in results]


class PlainAnswers:
    """Answers serialized examples with any SavedModel whose default signature takes them."""

    def __init__(self, model_dir: str) -> None:
        self._saved_model = tf.saved_model.load(model_dir)

    def __call__(self, instances: Sequence[Any]) -> list[dict[str, Any]]:
        return answer(instances, self._read, {"example": self._examples})

    def _read(self, instance: Any) -> Reading:
        if not is_example(instance):
            raise RecordError('this model takes only serialized examples: {"b64": example}')
        return "example", read_example(instance, set())

    def _examples(self, examples: Sequence[bytes]) -> list[Outcome]:
        tensors = self._saved_model.signatures["serving_default"](tf.constant(examples))
        outputs = {name: tensor.numpy() for name, tensor in tensors.items()}
        results = format_results({"id": list(examples)}, {"": outputs})
        return [Outcome(without_id(result)) for result in results]


def answer(
    instances: Sequence[Any],
    read: Callable[[Any], Reading],
    ways: Mapping[str, Callable[[list], Sequence[Outcome]]],
) -> list[dict[str, Any]]:
    def reading(instance: Any) -> Reading:
        try:
            return read(instance)
        except RecordError as error:
            return "refused", str(error)

    def predict(kind: str, alike: Sequence[Reading]) -> Sequence[Outcome]:
        values = [value for _, value in alike]
        return list(map(refusal, values)) if kind == "refused" else ways[kind](values)

    outcomes = by_kind(list(map(reading, instances)), lambda own: own[0], predict)
    return [
        ({} if id_ is None else {"id": id_}) | (outputs if reason is None else {"error": reason})
        for outputs, reason, id_ in outcomes
    ]


def is_example(instance: Any) -> bool:
    return isinstance(instance, dict) and isinstance(instance.get("b64"), str)


def read_example(instance: dict[str, str], columns: set[str]) -> bytes:
    try:
        serialized = base64.b64decode(instance["b64"], validate=True)
        features = tf.train.Example.FromString(serialized).features.feature
    except (ValueError, DecodeError):
        raise RecordError("b64 is not a serialized tf.Example in base64") from None
    if missing := sorted(name for name in columns if name not in features):
        raise RecordError(f"the example lacks features: {', '.join(missing)}")
    return serialized


def _read_counts(instance: Any) -> dict[str, int]:
    if isinstance(instance, list) and len(instance) == len(COUNTS):
        instance = dict(zip(COUNTS, instance, strict=True))
    if not isinstance(instance, dict) or not any(name in instance for name in COUNTS):
        raise RecordError(_UNKNOWN)
    for name in COUNTS:
        count: Any = instance.get(name)
        # Google's clients send every number as a float.
        if type(count) not in (int, float) or count % 1 or not 0 <= count <= MAX_COUNT:
            raise RecordError(f"{name} must be a whole number from 0 to {MAX_COUNT:,}")
    return {name: int(instance[name]) for name in COUNTS}
