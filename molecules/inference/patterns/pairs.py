"""A `PredictionLog` as plain Python."""

from typing import Any, NamedTuple

import apache_beam as beam
import numpy as np
import tensorflow as tf
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

from molecules.errors import MoleculesError
from molecules.inference.results import as_written


class Pair(NamedTuple):
    """What a model was asked and what it answered, by feature and by output name."""

    inputs: dict[str, list]
    outputs: dict[str, Any]


class ToPairs(beam.PTransform):
    """`PredictionLog`s to `Pair`s. Keys, if there are any, stay."""

    def expand(self, logs: beam.PCollection) -> beam.PCollection:
        return logs | beam.Map(_keeping_any_key)


def to_pair(log: PredictionLog) -> Pair:
    if not log.HasField("predict_log"):
        raise MoleculesError("a Pair needs a predict signature, not a classify or regress one")
    (request,) = log.predict_log.request.inputs.values()
    features = tf.train.Example.FromString(request.string_val[0]).features.feature
    outputs = log.predict_log.response.outputs
    return Pair(
        {name: _values(features[name]) for name in sorted(features)},
        {name: _plain(tf.make_ndarray(outputs[name]))[0] for name in sorted(outputs)},
    )


def _keeping_any_key(element: Any) -> Any:
    return (element[0], to_pair(element[1])) if isinstance(element, tuple) else to_pair(element)


def _values(feature: tf.train.Feature) -> list:
    kind = feature.WhichOneof("kind")
    values = list(getattr(feature, kind).value) if kind else []
    return as_written(np.array(values, np.float32)) if kind == "float_list" else values


def _plain(array: np.ndarray) -> list:
    if array.dtype == object:
        return np.vectorize(tf.compat.as_text, [object])(array).tolist()
    return as_written(array)
