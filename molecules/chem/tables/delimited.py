"""Reads CSV, TSV and SMILES files in blocks, from the top or from a bookmark."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from molecules.chem import inputs, numbers, streams
from molecules.chem.batch import Bookmark, all_in
from molecules.chem.tables import text_rows
from molecules.chem.tables.block import BLOCK_ROWS, TableBlock, choose_smiles_column, text_table
from molecules.chem.tables.text_rows import Lines, Row

_BLOCK_BYTES = 4 << 20


def read(file: str, smiles_column: str | None, start: Bookmark) -> Iterator[TableBlock]:
    with _opened(file, smiles_column) as (lines, names, rows):
        if (start.offset and not lines.can_jump) or not (batch := _next_batch(rows)):
            return
        smiles_column = choose_smiles_column(file, names, smiles_column)
        # Decided on the first rows, so that every worker decides alike.
        columns = zip(names, itertools.zip_longest(*(row.cells for row in batch)), strict=False)
        commas = frozenset(name for name, cells in columns if numbers.use_decimal_comma(cells))
        if start.offset > batch[-1].offset:
            lines.jump(start)
        rows = itertools.chain((row for row in batch if row.offset >= start.offset), rows)
        while batch := _next_batch(rows):
            block = _block(file, names, batch, smiles_column, commas)
            yield block if lines.can_jump else block.indivisible()


def bookmarks(file: str, smiles_column: str | None, offsets: Sequence[int]) -> list[Bookmark]:
    """The first row at or after each offset. Only a pass from the top tells a quoted line break."""
    with _opened(file, smiles_column) as (lines, _, rows):
        found, row = [], Row(0, 0, [])
        for offset in offsets:
            if row.offset < offset and lines.can_jump:
                later = (row for row in rows if row.offset >= offset)
                row = next(later, None) or Row(lines.next_offset, lines.count + 1, [])
            found.append(Bookmark(max(row.offset, offset), row.line))
        return found


def smiles_lines(lines: Iterable[str], file: str) -> TableBlock:
    """A row for each line that has a SMILES and perhaps a title."""
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    rows = [Row(0, number, text_rows.split_smiles_line(line, 2)) for number, line in numbered]
    return _block(file, ["smiles", "title"], rows, "smiles", frozenset())


@contextlib.contextmanager
def _opened(file: str, wanted: str | None) -> Iterator[tuple[Lines, list[str], Iterator[Row]]]:
    is_smiles_file = inputs.suffix_of(file) in inputs.SMILES_SUFFIXES
    with streams.open_content(file) as content:
        lines = Lines(file, content)
        names, rows = (text_rows.smiles_rows if is_smiles_file else text_rows.csv_rows)(
            lines, wanted
        )
        yield lines, [name.encode(errors="replace").decode() for name in names], rows


def _next_batch(rows: Iterator[Row]) -> list[Row]:
    batch = []
    for row in itertools.islice(rows, BLOCK_ROWS):
        batch.append(row)
        if row.offset - batch[0].offset > _BLOCK_BYTES:
            break
    return batch


def _block(
    file: str, names: list[str], rows: list[Row], smiles_column: str, commas: frozenset[str]
) -> TableBlock:
    width = len(names)
    faults = {row.line: row.fault for row in rows if row.fault}
    for row in rows:
        if len(row.cells) > width and "".join(row.cells[width:]).strip():
            faults[row.line] = f"more cells than the header has: {len(row.cells)} for {width}"
    columns = [
        [row.cells[at] if at < len(row.cells) else "" for row in rows] for at in range(width)
    ]
    return TableBlock(
        all_in(file, len(rows)),
        positions=np.array([row.line for row in rows], np.int64),
        offsets=np.array([row.offset for row in rows], np.int64),
        table=text_table(names, columns),
        smiles_column=smiles_column,
        faults=faults,
        decimal_comma_columns=commas,
    )
