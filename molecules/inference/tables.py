"""Predictions as tables: the input's own columns, then each result under its label's name."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from molecules.chem.batch import Block
from molecules.chem.tables.block import TableBlock
from molecules.inference.results import PredictionBatch, as_written


def result_columns(batch: PredictionBatch) -> dict[str, list]:
    """`logS_predicted`, `logS_low`, `logS_high` and `in_domain`; `_1`, `_2` tell models apart."""
    columns = dict(batch.extras)
    for number, own in enumerate(batch.by_model.values(), 1):
        suffix = f"_{number}" if len(batch.by_model) > 1 else ""
        for index, label in enumerate(own.label_names):
            columns[f"{label}_predicted{suffix}"] = as_written(own.outputs["predictions"][:, index])
            if "intervals" in own.outputs:
                low, high = as_written(own.outputs["intervals"][:, index].T)
                columns |= {f"{label}_low{suffix}": low, f"{label}_high{suffix}": high}
        if "in_domain" in own.outputs:
            columns[f"in_domain{suffix}"] = as_written(own.outputs["in_domain"])
    return columns


def of_accepted(batch: PredictionBatch) -> pa.Table:
    own = _own_columns(batch.molecules.records)
    own = own.take(batch.molecules.accepted_rows()) if own.num_columns else own
    results = {name: pa.array(values) for name, values in result_columns(batch).items()}
    return _join(batch.ids(), own, results)


def with_rejections(batch: PredictionBatch) -> pa.Table:
    """A row for every record, with a `reason` in place of results where there are none."""
    molecules = batch.molecules
    indices = np.full(len(batch), -1)
    indices[molecules.accepted_rows()] = np.arange(len(batch) - len(molecules.reasons))
    spread = pa.array(indices, mask=indices < 0)
    results = {
        name: pa.array(values, pa.bool_() if name.startswith("in_domain") else pa.float64()).take(
            spread
        )
        for name, values in result_columns(batch).items()
    }
    reasons = pa.array([molecules.reasons.get(row) for row in range(len(batch))], pa.large_string())
    return _join(molecules.ids, _own_columns(molecules.records), results | {"reason": reasons})


def concatenate(tables: Sequence[pa.Table]) -> pa.Table:
    schema = common_schema([table.schema for table in tables])
    return pa.concat_tables(conform(table, schema) for table in tables)


def common_schema(schemas: Sequence[pa.Schema]) -> pa.Schema:
    """Every column that any schema has, results last. Where types differ, the column is text."""
    types: dict[str, set[pa.DataType]] = {}
    for field in (field for schema in schemas for field in schema):
        types.setdefault(field.name, set()).add(field.type)
    results = [field.name for field in schemas[0] if field.metadata]
    return pa.schema(
        (name, types[name].pop() if len(types[name]) == 1 else pa.large_string())
        for name in sorted(types, key=results.__contains__)
    )


def conform(table: pa.Table, schema: pa.Schema) -> pa.Table:
    present = set(table.column_names)
    columns = [table[name] if name in present else pa.nulls(len(table)) for name in schema.names]
    return pa.table(columns, schema.names).cast(schema)


def free_name(name: str, taken: Sequence[str] | dict) -> str:
    """An input's name for a column, changed only if a result or an earlier column has it."""
    while name in taken:
        name = f"input_{name}"
    return name


def _own_columns(records: Block) -> pa.Table:
    if isinstance(records, TableBlock):
        return records.table
    return pa.table(
        {name: pa.array(records.values(name), pa.large_string()) for name in records.names()}
    )


def _join(ids: list[int | str], own: pa.Table, results: dict[str, pa.Array]) -> pa.Table:
    is_numbered = all(isinstance(id_, int) for id_ in ids)
    columns = {"id": pa.array(ids) if is_numbered else pa.array(map(str, ids), pa.large_string())}
    for name, column in zip(own.column_names, own.columns, strict=True):
        ours = (columns | results).get(name)
        if ours is None or _texts(ours) != _texts(column):
            columns[free_name(name, columns | results)] = column
    fields = [pa.field(name, column.type) for name, column in columns.items()]
    fields += [
        pa.field(name, column.type, metadata={"result": ""}) for name, column in results.items()
    ]
    return pa.table([*columns.values(), *results.values()], schema=pa.schema(fields))


def _texts(column: pa.Array) -> list[str]:
    return [str(value) for value in column.to_pylist()]
