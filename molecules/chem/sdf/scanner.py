"""Cuts an SD file into blocks of whole records, starting from any byte."""

import codecs
import io
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from molecules.chem import streams
from molecules.chem.batch import all_in
from molecules.chem.jit import kernel
from molecules.chem.sdf import molfile
from molecules.chem.sdf.block import SdfBlock
from molecules.chem.text import (
    DOLLAR,
    NEWLINE,
    Text,
    as_array,
    find,
    is_blank,
    line_end,
    starts_with,
)
from molecules.errors import MoleculesError

BLOCK_BYTES = 12 << 20  # About 2,000 records in 3D, over which a model spreads its cost per call.
BLOCK_RECORDS = 4096
_DELIMITER = b"$$$$"


# Given the unfinished end of one piece of text: the next piece, and whether it is the last.
_ReadOn = Callable[[Text], tuple[Text, bool]]


def read(file: str, start: int) -> Iterator[SdfBlock]:
    """A record's offset is that of the `$$$$` before it, so a range needs nothing to its left."""
    with streams.open_content(file) as content:
        encoding, head = streams.encoding_of(content), content.peek()
        needs_recoding = encoding == "utf_16" or (b"\r" in head and b"\n" not in head)
        if content.seekable() and not needs_recoding:
            content.seek(max(start - 1, 0))
            yield from _blocks(file, partial(_read_on, content), start, encoding)
        elif start == 0:
            if needs_recoding:
                lines = io.TextIOWrapper(content, encoding, errors="replace")
                blocks = _blocks(file, partial(_recode_on, lines), 0, "utf_8")
            else:
                blocks = _blocks(file, partial(_read_on, content), 0, encoding)
            yield from (block.indivisible() for block in blocks)


def scan_text(text: bytes, name: str) -> SdfBlock:
    """All the records of a text that is known to be whole."""
    return _scan(name, text + b"\n", base=0, encoding="utf_8", is_last=True)[0]


def _read_on(content: io.BufferedReader, rest: Text) -> tuple[Text, bool]:
    # One buffer, filled in place: joining two would cost as much as the parsing does.
    text = bytearray(len(rest) + (BLOCK_BYTES if rest else streams.HEAD_BYTES))
    text[: len(rest)] = rest
    filled = len(rest) + content.readinto(memoryview(text)[len(rest) :])
    is_last = filled < len(text)
    del text[filled:]
    return text, is_last


def _recode_on(lines: io.TextIOBase, rest: Text) -> tuple[Text, bool]:
    more = lines.read(BLOCK_BYTES)
    return rest + more.encode(), len(more) < BLOCK_BYTES


def _blocks(file: str, read_on: _ReadOn, start: int, encoding: str) -> Iterator[SdfBlock]:
    rest: Text = b""
    base, is_last = max(start - 1, 0), False
    while not is_last:
        if len(rest) > streams.MAX_RECORD_BYTES:
            raise streams.too_long(file, f"byte {base}")
        text, is_last = read_on(rest)
        if base == start == 0 and not molfile.looks_like_molfile(text) and text.strip():
            raise _not_sdf(file, text)
        block, used = _scan(file, text, base, encoding, is_last)
        for first in range(np.searchsorted(block.offsets, start), len(block), BLOCK_RECORDS):
            yield block[first : first + BLOCK_RECORDS]
        base, rest = base + used, text[used:]


def _not_sdf(file: str, text: Text) -> MoleculesError:
    beginning = text.lstrip()[:40].decode(errors="replace")
    return MoleculesError(f"{file}: this is not an SD file or molfile; it begins {beginning!r}")


def _scan(file: str, text: Text, base: int, encoding: str, is_last: bool) -> tuple[SdfBlock, int]:
    """The records that end in `text`, which lies at `base`, and how much of it is done with."""
    first = len(codecs.BOM_UTF8) if base == 0 and text.startswith(codecs.BOM_UTF8) else 0
    spans, used = _find_records(as_array(text), first, is_last)
    offsets, starts, ends = spans.T.copy()
    files = all_in(file, len(starts))
    return SdfBlock(files, base + starts, base + offsets, text, starts, ends, encoding), used


@kernel
def _find_records(text: np.ndarray, start: int, is_last: bool) -> tuple[np.ndarray, int]:
    """Each record's (offset, start, end), and the newline before the last whole `$$$$` line."""
    spans = [0][:0]  # Empty, with a type that numba can see.
    offset, at = 0, find(text, DOLLAR, 1, len(text))
    while at < len(text):
        end = line_end(text, at)
        is_delimiter = text[at - 1] == NEWLINE and starts_with(text, at, _DELIMITER)
        if (
            is_delimiter
            and is_blank(text, at + len(_DELIMITER), end)
            and (end < len(text) or is_last)
        ):
            if not is_blank(text, start, at):
                spans.extend((offset, start, at))
            offset, start = at, end + 1
        at = find(text, DOLLAR, end, len(text))
    if is_last and not is_blank(text, start, len(text)):
        spans.extend((offset, start, len(text)))
    return np.array(spans).reshape(-1, 3), max(offset - 1, 0)
