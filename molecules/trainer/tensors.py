"""How a column of features looks to TensorFlow: in a tf.Example, and in a signature.

A signature takes only dense tensors, so there a list of varying length is two of them: its
values under its own name, and its row splits under the name with `_splits`.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import tensorflow as tf

Inputs = dict[str, Any]  # Each a tf.Tensor, or a tf.RaggedTensor for a list of varying length.

_DTYPES = {pa.int64(): tf.int64, pa.float32(): tf.float32, pa.large_binary(): tf.string}


def parsing_spec(schema: pa.Schema) -> dict[str, Any]:
    return {
        field.name: tf.io.RaggedFeature(_dtype(field), row_splits_dtype=tf.int64)
        if _is_ragged(field)
        else tf.io.FixedLenFeature(_row_shape(field), _dtype(field))
        for field in schema
    }


def signature_spec(schema: pa.Schema) -> dict[str, tf.TensorSpec]:
    spec = {f.name: tf.TensorSpec([None, *_row_shape(f)], _dtype(f), f.name) for f in schema}
    splits = [_splits(field.name) for field in schema if _is_ragged(field)]
    return spec | {name: tf.TensorSpec([None], tf.int64, name) for name in splits}


def from_signature(arguments: Mapping[str, tf.Tensor], schema: pa.Schema) -> Inputs:
    inputs = {name: arguments[name] for name in schema.names}
    for name in (field.name for field in schema if _is_ragged(field)):
        inputs[name] = tf.RaggedTensor.from_row_splits(
            arguments[name], arguments[_splits(name)], validate=False
        )
    return inputs


def to_signature(features: pa.RecordBatch) -> dict[str, tf.Tensor]:
    arrays: dict[str, np.ndarray] = {}
    for field, column in zip(features.schema, features.columns, strict=True):
        values = column.flatten() if pa.types.is_nested(field.type) else column
        arrays[field.name] = values.to_numpy().reshape(-1, *_row_shape(field))
        if _is_ragged(field):
            offsets = column.offsets.to_numpy()
            arrays[_splits(field.name)] = offsets - offsets[0]
    return {name: tf.constant(array) for name, array in arrays.items()}


def _splits(name: str) -> str:
    return f"{name}_splits"


def _is_ragged(field: pa.Field) -> bool:
    return pa.types.is_large_list(field.type)


def _row_shape(field: pa.Field) -> list[int]:
    return [field.type.list_size] if pa.types.is_fixed_size_list(field.type) else []


def _dtype(field: pa.Field) -> tf.DType:
    return _DTYPES[getattr(field.type, "value_type", field.type)]
