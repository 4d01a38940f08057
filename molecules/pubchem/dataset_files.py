"""The files that preprocessing writes: Arrow between its passes, and TFRecords at the end."""

from collections.abc import Iterator, Sequence
from typing import BinaryIO

import apache_beam as beam
import numpy as np
import pyarrow as pa
import tensorflow as tf
from tfx_bsl.coders.example_coder import RecordBatchToExamples

from molecules import storage
from molecules.features import rows
from molecules.features.featurizer import FeatureBatch
from molecules.features.split import Split
from molecules.pubchem import threads
from molecules.pubchem.shards import REJECTED, Receipt, Shard, Sink, WriteShards, portion_of

TRAIN, EVAL = "train", "eval"
RAW = {TRAIN: "raw-train", EVAL: "raw-eval"}
# Carries a spooled shard's order past tf.Transform, to the TFRecords made of it.
ORDER = pa.field("shard order", pa.large_list(pa.int64()))


def as_lists(schema: pa.Schema) -> pa.Schema:
    """tf.Transform's form for a batch: sorted columns, each a list like a tf.Example's feature."""
    return pa.schema(
        (field.name, pa.large_list(getattr(field.type, "value_type", field.type)))
        for field in sorted(schema, key=lambda field: field.name)
    )


class SplitAndSpool(WriteShards):
    """Writes each side's raw features to Arrow files, and sums up the training labels.

    tf.Transform needs two passes. Kept in a PCollection, the data would have to fit in memory on
    Beam's local runner; read again from the source, it would be parsed twice.
    """

    records_per_shard = 100_000  # These are the units of work in the second pass.

    def __init__(self, staging: str, split: Split, schema: pa.Schema) -> None:
        super().__init__(staging)
        self._split, self._schema = split, as_lists(schema)

    def open(self, kind: str, path: str) -> Sink | BinaryIO:
        return super().open(kind, path) if kind == REJECTED else _ArrowSink(path, self._schema)

    @beam.DoFn.yields_elements
    def process_batch(self, batch: FeatureBatch) -> Iterator[Receipt]:
        described = rows.describe(batch.molecules, self._split)
        table = self._join(batch, described)
        accepted = batch.molecules.accepted_rows()
        is_eval = self._split.is_eval(described[rows.GROUP].to_numpy()[accepted])
        sides = {TRAIN: accepted[~is_eval], EVAL: accepted[is_eval]}
        for side, own in sides.items():
            if len(own):
                self.write(RAW[side], table.take(own), portion_of(batch.molecules))
        self.receipt.add_sums(_label_sums(batch.label_keys, batch.labels[sides[TRAIN]]))
        self.account_for(batch.molecules, written=0)  # They count once they are TFRecords.
        yield from self.receipt_if_full(len(batch))

    def _join(self, batch: FeatureBatch, described: pa.RecordBatch) -> pa.RecordBatch:
        [features] = batch.features.values()
        labels = dict(zip(batch.label_keys, batch.labels.T.astype(np.float32), strict=True))
        columns = {
            name: _as_list(table[name])
            for table in (features, described, pa.record_batch(labels))
            for name in table.schema.names
        }
        return pa.RecordBatch.from_pydict(columns, self._schema)


def read_spooled(shard: Shard, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
    with storage.open_file(shard.path) as file:
        for batch in pa.ipc.open_stream(file):
            threads.stop_if_failed()
            order = pa.repeat(pa.scalar(shard.order, ORDER.type), len(batch))
            yield batch.append_column(ORDER, order).select(columns)


class WriteExamples(WriteShards):
    """Writes one side's transformed batches as TFRecords of tf.Examples."""

    def __init__(self, staging: str, side: str) -> None:
        super().__init__(staging)
        self._side = side

    def open(self, kind: str, path: str) -> Sink:
        return _TFRecordSink(path)

    def process(self, batch: pa.RecordBatch) -> Iterator[Receipt]:
        examples = RecordBatchToExamples(batch.drop_columns(ORDER.name))
        self.write(self._side, examples, tuple(batch[ORDER.name][0].as_py()))
        self.receipt.tally.written += len(examples)
        self.receipt.add_sums({self._side: len(examples)})
        yield from self.receipt_if_full(len(examples))


def _as_list(column: pa.Array) -> pa.Array:
    if pa.types.is_nested(column.type):
        return column.cast(pa.large_list(column.type.value_type))
    return pa.LargeListArray.from_arrays(np.arange(len(column) + 1), column)


def _label_sums(keys: Sequence[str], labels: np.ndarray) -> dict[str, float]:
    """The sums of each label's zeroth, first and second powers."""
    return {
        f"{key}^{power}": float((column[~np.isnan(column)] ** power).sum())
        for key, column in zip(keys, labels.T, strict=True)
        for power in range(3)
    }


class _ArrowSink:
    def __init__(self, path: str, schema: pa.Schema) -> None:
        self._file = storage.create(path)
        self._writer = pa.ipc.new_stream(self._file, schema)

    def write(self, batch: pa.RecordBatch) -> None:
        self._writer.write_batch(batch)

    def close(self) -> None:
        self._writer.close()
        self._file.close()


class _TFRecordSink:
    def __init__(self, path: str) -> None:
        self._writer = tf.io.TFRecordWriter(path)

    def write(self, examples: list[bytes]) -> None:
        for example in examples:
            self._writer.write(example)

    def close(self) -> None:
        self._writer.close()
