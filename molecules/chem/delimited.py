"""Reads CSV, TSV and SMILES files as people save them."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from molecules.chem import inputs, numbers, streams
from molecules.chem.table import (
    BLOCK_ROWS,
    TableBlock,
    choose_smiles_column,
    smiles_candidates,
    text_table,
)
from molecules.errors import MoleculesError

_DELIMITERS = ",;\t|"
_HEADER_WITHIN_LINES = 50
_BLOCK_CHARACTERS = 4 << 20
# In a SMILES file, an extension such as |^1:0| belongs to the SMILES before it.
_SMILES_AND_REST = re.compile(r"\s*(\S*(?: \|[^|]*\|)?)\s*(.*)", re.DOTALL)


class _Row(NamedTuple):
    offset: int  # Characters before it, which never exceed the bytes before it.
    line: int
    cells: list[str]
    fault: str | None = None


class _Lines:
    """Lines of a bounded length, counted as they are read."""

    def __init__(self, file: str, text: io.TextIOBase) -> None:
        self.file, self._text = file, text
        self.head = list(itertools.islice(iter(self._read_line, ""), _HEADER_WITHIN_LINES))
        self.count = self.characters = 0

    def __iter__(self) -> Iterator[str]:
        for line in itertools.chain(self.head, iter(self._read_line, "")):
            self.count += 1
            self.characters += len(line)
            yield line

    def _read_line(self) -> str:
        line = self._text.readline(streams.MAX_RECORD_BYTES)
        if len(line) == streams.MAX_RECORD_BYTES:
            raise streams.too_long(self.file, f"{line[:20]!r}...")
        return line


def read(file: str, start: int, smiles_column: str | None) -> Iterator[TableBlock]:
    """Every range reads from the top, for only that tells a row's end from a quoted line break.

    Skipping a row costs a small part of what predicting it does.
    """
    with streams.open_content(file) as content:
        if start > 0 and not content.seekable():
            return
        encoding = streams.encoding_of(content).replace("utf_8", "utf_8_sig")
        lines = _Lines(file, io.TextIOWrapper(content, encoding, errors="replace"))
        is_smiles_file = inputs.suffix_of(file) in inputs.SMILES_SUFFIXES
        names, rows = (_smiles_rows if is_smiles_file else _csv_rows)(lines, smiles_column)
        for block in _blocks(file, names, rows, start, smiles_column):
            if not content.seekable():
                block.offsets[:] = 0
            yield block


def smiles_lines(lines: Iterable[str], file: str) -> TableBlock:
    """A row for each line that has a SMILES and perhaps a title."""
    numbered = enumerate(lines, 1)
    rows = [_Row(0, number, _split(line, 2)) for number, line in numbered if line.strip()]
    return _block(file, ["smiles", "title"], rows, "smiles", frozenset())


def _blocks(
    file: str, names: list[str], rows: Iterator[_Row], start: int, wanted: str | None
) -> Iterator[TableBlock]:
    batch = _next_batch(rows)
    if not batch:
        return
    smiles_column = choose_smiles_column(file, names, wanted)
    # Decided on the first rows, so that every worker decides alike.
    columns = zip(names, itertools.zip_longest(*(row.cells for row in batch)), strict=False)
    commas = frozenset(name for name, cells in columns if numbers.use_decimal_comma(cells))
    rows = itertools.dropwhile(lambda row: row.offset < start, itertools.chain(batch, rows))
    while batch := _next_batch(rows):
        yield _block(file, names, batch, smiles_column, commas)


def _next_batch(rows: Iterator[_Row]) -> list[_Row]:
    batch = []
    for row in itertools.islice(rows, BLOCK_ROWS):
        batch.append(row)
        if row.offset - batch[0].offset > _BLOCK_CHARACTERS:
            break
    return batch


def _block(
    file: str, names: list[str], rows: list[_Row], smiles_column: str, commas: frozenset[str]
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
        file,
        positions=np.array([row.line for row in rows], np.int64),
        offsets=np.array([row.offset for row in rows], np.int64),
        table=text_table(names, columns),
        smiles_column=smiles_column,
        faults=faults,
        decimal_comma_columns=commas,
    )


def _csv_rows(lines: _Lines, wanted: str | None) -> tuple[list[str], Iterator[_Row]]:
    if not "".join(lines.head).strip():
        return [], iter(())
    csv.field_size_limit(streams.MAX_RECORD_BYTES)
    header_line, delimiter = _find_header(lines.head, wanted)
    below_title = itertools.islice(lines, header_line, None)
    reader = csv.reader(below_title, delimiter=delimiter, skipinitialspace=True, strict=True)
    header = _next_row(lines, reader) or _Row(0, 0, [])
    names = [" ".join(cell.split()) for cell in header.cells]
    while names and not names[-1]:  # Left by a spreadsheet; a cell below one is out of place.
        names.pop()
    rows = iter(lambda: _next_row(lines, reader), None)
    return names, (row for row in rows if row.fault or "".join(row.cells).strip())


def _next_row(lines: _Lines, reader: Iterator[list[str]]) -> _Row | None:
    offset, line = lines.characters, lines.count + 1
    try:
        cells = next(reader, None)
    except csv.Error as error:
        if lines.count > line:  # Later rows were swallowed, so no count would be right.
            raise MoleculesError(f"{lines.file}: a quote on line {line} is not closed") from None
        return _Row(offset, line, [], f"a quote is out of place: {error}")
    return None if cells is None else _Row(offset, line, cells)


def _find_header(head: list[str], wanted: str | None) -> tuple[int, str]:
    """The line and delimiter that give the best header: one with a SMILES column and no number."""

    def merit(choice: tuple[int, str]) -> tuple[bool, bool, int]:
        reader = csv.reader(head[choice[0] :], delimiter=choice[1], skipinitialspace=True)
        cells = [cell.strip() for cell in next(reader) if cell.strip()]
        has_number = any(map(numbers.is_number, cells))
        return bool(smiles_candidates(cells, wanted)), not has_number, len(cells)

    return max(itertools.product(range(len(head)), _DELIMITERS), key=merit)


def _smiles_rows(lines: _Lines, wanted: str | None) -> tuple[list[str], Iterator[_Row]]:
    texts: Iterator[str] = (line for line in lines if line.strip() and not line.startswith("#"))
    first = next(texts, "")
    names = [cell.strip() for cell in first.split("\t" if "\t" in first else None)]
    if not smiles_candidates(names, wanted):
        more = [f"column{number}" for number in range(3, first.rstrip().count("\t") + 2)]
        names, texts = (
            [wanted or "smiles", "title", *more],
            itertools.chain(filter(None, [first]), texts),
        )
    return names, (
        _Row(lines.characters - len(text), lines.count, _split(text, len(names))) for text in texts
    )


def _split(line: str, width: int) -> list[str]:
    if "\t" in line:
        return line.rstrip("\n").split("\t")
    smiles, rest = _SMILES_AND_REST.findall(line.rstrip())[0]
    return [smiles, rest] if width == 2 else [smiles, *rest.split()]
