"""Finds the header and the rows of CSV, TSV and SMILES files, as people save them."""

import codecs
import csv
import io
import itertools
import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from molecules.chem import numbers, streams
from molecules.chem.batch import Bookmark
from molecules.chem.tables.block import smiles_candidates
from molecules.errors import MoleculesError

_DELIMITERS = ",;\t|"
_HEADER_WITHIN_LINES = 50
# In a SMILES file, an extension such as |^1:0| belongs to the SMILES before it.
_SMILES_AND_REST = re.compile(r"\s*(\S*(?: \|[^|]*\|)?)\s*(.*)", re.DOTALL)


class Row(NamedTuple):
    offset: int
    line: int
    cells: list[str]
    fault: str | None = None


class Lines:
    """Lines of a bounded length, with the number and offset of the last one read."""

    def __init__(self, file: str, content: io.BufferedReader) -> None:
        self.file, self._encoding = file, streams.encoding_of(content)
        self.can_jump = content.seekable() and self._encoding != "utf_16"
        mark = content.read(3) if content.peek().startswith(codecs.BOM_UTF8) else b""
        self.count, self.offset, self.next_offset = 0, 0, len(mark)
        # Escaped and not replaced, a stray byte still counts as one.
        self._errors = "surrogateescape" if self.can_jump else "replace"
        self._text = io.TextIOWrapper(content, self._encoding, self._errors, newline="")
        self.head = list(itertools.islice(iter(self._read_line, ""), _HEADER_WITHIN_LINES))
        self._unread = deque(self.head)

    def __iter__(self) -> Iterator[str]:
        while line := (self._unread.popleft() if self._unread else self._read_line()):
            size = len(line if line.isascii() else line.encode(self._encoding, self._errors))
            self.count, self.offset = self.count + 1, self.next_offset
            self.next_offset += size
            yield line

    def jump(self, bookmark: Bookmark) -> None:
        self._text.seek(bookmark.offset)
        self._unread.clear()
        self.count, self.next_offset = bookmark.line - 1, bookmark.offset

    def _read_line(self) -> str:
        line = self._text.readline(streams.MAX_RECORD_BYTES)
        if len(line) == streams.MAX_RECORD_BYTES:
            raise streams.too_long(self.file, f"{line[:20]!r}...")
        return line


def csv_rows(lines: Lines, wanted: str | None) -> tuple[list[str], Iterator[Row]]:
    if not "".join(lines.head).strip():
        return [], iter(())
    csv.field_size_limit(streams.MAX_RECORD_BYTES)
    header_line, delimiter = _find_header(lines.head, wanted)
    below_title = itertools.islice(lines, header_line, None)
    reader = csv.reader(below_title, delimiter=delimiter, skipinitialspace=True, strict=True)
    header = _next_row(lines, reader) or Row(0, 0, [])
    names = [" ".join(cell.split()) for cell in header.cells]
    while names and not names[-1]:  # Left by a spreadsheet; a cell below one is out of place.
        names.pop()
    rows = iter(lambda: _next_row(lines, reader), None)
    return names, (row for row in rows if row.fault or "".join(row.cells).strip())


def _next_row(lines: Lines, reader: Iterator[list[str]]) -> Row | None:
    offset, line = lines.next_offset, lines.count + 1
    try:
        cells = next(reader, None)
    except csv.Error as error:
        if lines.count > line:  # Later rows were swallowed, so no count would be right.
            raise MoleculesError(f"{lines.file}: a quote on line {line} is not closed") from None
        return Row(offset, line, [], f"a quote is out of place: {error}")
    return None if cells is None else Row(offset, line, cells)


def _find_header(head: list[str], wanted: str | None) -> tuple[int, str]:
    """The line and delimiter that give the best header: a SMILES column, and the most names."""

    def merit(choice: tuple[int, str]) -> tuple[bool, bool, int]:
        reader = csv.reader(head[choice[0] :], delimiter=choice[1], skipinitialspace=True)
        cells = [cell.strip() for cell in next(reader) if cell.strip()]
        names = sum(not numbers.is_number(cell) for cell in cells)
        return _names_smiles(cells, wanted), bool(smiles_candidates(cells, wanted)), names

    return max(itertools.product(range(len(head)), _DELIMITERS), key=merit)


def _names_smiles(cells: list[str], wanted: str | None) -> bool:
    return bool(smiles_candidates(cells, wanted or "smiles"))


def smiles_rows(lines: Lines, wanted: str | None) -> tuple[list[str], Iterator[Row]]:
    texts: Iterator[str] = (line for line in lines if line.strip() and not line.startswith("#"))
    first = next(texts, "")
    names = [cell.strip() for cell in first.split("\t" if "\t" in first else None)]
    if not (_names_smiles(names, wanted) or smiles_candidates(names[:1], None)):
        more = [f"column{number}" for number in range(3, first.rstrip().count("\t") + 2)]
        names, texts = (
            [wanted or "smiles", "title", *more],
            itertools.chain(filter(None, [first]), texts),
        )
    return names, (
        Row(lines.offset, lines.count, split_smiles_line(text, len(names))) for text in texts
    )


def split_smiles_line(line: str, width: int) -> list[str]:
    if "\t" in line:
        return line.rstrip("\r\n").split("\t")
    smiles, rest = _SMILES_AND_REST.findall(line.rstrip())[0]
    return [smiles, rest] if width == 2 else [smiles, *rest.split()]
