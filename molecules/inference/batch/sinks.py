"""The output formats. Each takes batches of predictions and writes one file."""

import pickle
import tempfile
from collections.abc import Callable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from molecules import storage
from molecules.chem.sdf import molfile
from molecules.inference import tables
from molecules.inference.results import PredictionBatch
from molecules.pubchem.shards import Sink

_FORMULA_START = r"^([=+\-@\t\r])"
_NUMBER = r"^[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?$"
_ROWS_PER_WRITE = 16_384


class _StreamingSink:
    def __init__(self, path: str) -> None:
        self._file = storage.create(path)

    def close(self) -> None:
        self._file.close()


class JsonLinesSink(_StreamingSink):
    def write(self, batch: PredictionBatch) -> None:
        self._file.write(b"\n".join(batch.json_lines()) + b"\n")


class SdfSink(_StreamingSink):
    def write(self, batch: PredictionBatch) -> None:
        from molecules.chem.rdkit_writer import to_molfile

        records, results = batch.molecules.records, tables.result_columns(batch)
        titles, ids = records.titles(), batch.ids()
        for index, row in enumerate(batch.molecules.accepted_rows().tolist()):
            ours = {name: str(column[index]) for name, column in results.items()}
            own = records.items(row)
            items = {
                tables.free_name(name, ours): value
                for name, value in own.items()
                if value != ours.get(name)
            }
            drawing = to_molfile(records, row, titles[row] or str(ids[index]))
            self._file.write(f"{drawing}{molfile.format_items(items | ours)}$$$$\n".encode())


class _TableSink:
    """Holds the rows in a temporary file, as any later record may bring a column of its own."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        self._schemas: dict[pa.Schema, None] = {}
        self._tables = 0

    def write(self, batch: PredictionBatch) -> None:
        table = tables.of_accepted(batch)
        pickle.dump(table, self._spool)
        self._schemas[table.schema] = None
        self._tables += 1

    def close(self) -> None:
        with self._spool, storage.create(self._path) as file:
            self._write_all(file, self._read_back(tables.common_schema(list(self._schemas))))

    def _read_back(self, schema: pa.Schema) -> Iterator[pa.Table]:
        self._spool.seek(0)
        parts: list[pa.Table] = []
        rows = 0
        for number in range(1, self._tables + 1):
            parts.append(tables.conform(pickle.load(self._spool), schema))
            rows += len(parts[-1])
            if rows >= _ROWS_PER_WRITE or number == self._tables:
                yield pa.concat_tables(parts).combine_chunks()
                parts, rows = [], 0

    def _write_all(self, file: object, parts: Iterator[pa.Table]) -> None:
        raise NotImplementedError


class CsvSink(_TableSink):
    def _write_all(self, file: object, parts: Iterator[pa.Table]) -> None:
        from pyarrow import csv

        for number, table in enumerate(parts):
            names = _inert(pa.array(table.column_names)).to_pylist()
            table = pa.table([_inert(column) for column in table.columns], names)
            csv.write_csv(table, file, csv.WriteOptions(include_header=number == 0))


class ParquetSink(_TableSink):
    def _write_all(self, file: object, parts: Iterator[pa.Table]) -> None:
        from pyarrow import parquet

        first = next(parts)
        with parquet.ParquetWriter(file, first.schema) as writer:
            writer.write_table(first)
            for table in parts:
                writer.write_table(table)


def _inert(column: pa.Array) -> pa.Array:
    """Text that a spreadsheet would run as a formula gets the apostrophe that keeps it text."""
    if pa.types.is_primitive(column.type) or pa.types.is_decimal(column.type):
        return column
    if column.type not in (pa.string(), pa.large_string()):  # CSV has no lists, for one.
        column = pa.array(
            [None if value is None else str(value) for value in column.to_pylist()], pa.string()
        )
    quoted = pc.replace_substring_regex(column, _FORMULA_START, r"'\1", max_replacements=1)
    return pc.if_else(pc.match_substring_regex(column, _NUMBER), column, quoted)


SINKS: dict[str, Callable[[str], Sink]] = {
    "jsonl": JsonLinesSink,
    "csv": CsvSink,
    "parquet": ParquetSink,
    "sdf": SdfSink,
}
