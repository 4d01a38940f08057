"""Where serialized `tf.Example`s come from: TFRecords, plain values or molecules."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import apache_beam as beam
import numpy as np
import tensorflow as tf
from more_itertools import partition
from tfx_bsl.public import tfxio

from molecules import manifest
from molecules.chem import Rejection, SdfBlock, TableBlock
from molecules.chem.sdf.molfile import is_molfile
from molecules.chem.tables.block import BLOCK_ROWS
from molecules.errors import MoleculesError
from molecules.features.featurizer import featurize
from molecules.manifest import FeatureChoice
from molecules.pubchem.batching import report


class ReadExamples(beam.PTransform):
    """The records of TFRecord files, through TFXIO, still serialized."""

    def __init__(self, file_pattern: str | os.PathLike[str]) -> None:
        super().__init__()
        self._file_pattern = os.fspath(file_pattern)

    def expand(self, begin: Any) -> beam.PCollection:
        records = tfxio.TFExampleRecord(self._file_pattern, telemetry_descriptors=["molecules"])
        return begin | records.RawRecordBeamSource()


class RowExamples(beam.PTransform):
    """Rows, as BigQuery gives them, to `(key, example)`. Every other column is a feature."""

    def __init__(self, key_column: str) -> None:
        super().__init__()
        self._key_column = key_column

    def expand(self, rows: beam.PCollection) -> beam.PCollection:
        return rows | beam.Map(_row_example, self._key_column)


class MoleculeExamples(beam.PTransform):
    """Rows with a SMILES or molfile to `(key, example)`, with the features that a model takes.

    A molecule that cannot be used goes to the log with its key and reason, and is counted.
    """

    def __init__(
        self, model_dir: str | os.PathLike[str], key_column: str, molecule_column: str
    ) -> None:
        super().__init__()
        self._features = manifest.read_export(model_dir)[1].features
        self._columns = key_column, molecule_column

    def expand(self, rows: beam.PCollection) -> beam.PCollection:
        return (
            rows
            | beam.Map(_cells, self._columns)
            | beam.BatchElements(BLOCK_ROWS, BLOCK_ROWS)
            | beam.FlatMap(_molecule_examples, self._features)
        )


def to_example(values: Mapping[str, Any]) -> bytes:
    """A serialized example. Each value is an int, a float or text, or a list of one of them."""
    features = {name: _feature(value) for name, value in values.items()}
    return tf.train.Example(features={"feature": features}).SerializeToString()


def _feature(value: Any) -> dict[str, Any]:
    values = np.ravel(np.array(value, object)).tolist()
    if not values:
        return {}
    if isinstance(values[0], str | bytes):
        return {"bytes_list": {"value": list(map(tf.compat.as_bytes, values))}}
    is_whole = all(isinstance(number, int) for number in values)
    return {"int64_list" if is_whole else "float_list": {"value": values}}


def _cells(row: Mapping[str, Any], columns: Sequence[str]) -> Any:
    if missing := [name for name in columns if name not in row]:
        raise MoleculesError(f"no column is called {missing[0]}; there are {', '.join(row)}")
    return tuple(row[name] for name in columns)


def _row_example(row: Mapping[str, Any], key_column: str) -> tuple[Any, bytes]:
    (key,) = _cells(row, [key_column])
    features = {name: own for name, own in row.items() if name != key_column and own is not None}
    return key, to_example(features)


def _molecule_examples(batch: Sequence[Any], choice: FeatureChoice) -> Iterator[tuple[Any, bytes]]:
    keyed = [(key, text if isinstance(text, str) else "") for key, text in batch]
    kinds = partition(lambda pair: is_molfile(pair[1]), keyed)
    for read, pairs in zip((TableBlock.from_smiles, SdfBlock.from_records), kinds, strict=True):
        if alike := list(pairs):
            keys, texts = zip(*alike, strict=True)
            features = featurize(read(texts, "row").parse(), [choice])
            reasons = features.molecules.reasons
            report(Rejection("row", row + 1, keys[row], why) for row, why in reasons.items())
            for row, values in enumerate(features.features[choice].to_pylist()):
                if row not in reasons:
                    yield keys[row], to_example(values)
