"""Finds the `> <NAME>` data items of SD records."""

from typing import NamedTuple

import numpy as np

from molecules.chem.jit import kernel
from molecules.chem.text import NEWLINE, byte_at, line_end, skip_blanks, starts_with, trim_blanks
from molecules.chem.v2000 import END

_OPEN, _CLOSE = b"<>"


class DataItems(NamedTuple):
    """Where the items of a block lie, in file order. Values have no blanks at their ends."""

    rows: np.ndarray
    headers: np.ndarray
    name_starts: np.ndarray
    name_ends: np.ndarray
    value_starts: np.ndarray
    value_ends: np.ndarray


def find_data_items(text: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> DataItems:
    first, last = (starts[0], ends[-1]) if len(starts) else (0, 0)
    return DataItems(*_find(text, first + np.flatnonzero(text[first:last] == _CLOSE), starts, ends))


@kernel
def _find(text: np.ndarray, marks: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    items = np.empty((6, len(marks)), np.int64)
    count = mark = 0
    for row in range(len(starts)):
        value_end, first_item = ends[row], count
        while mark < len(marks) and marks[mark] < ends[row]:
            at = marks[mark]
            mark += 1
            if at <= starts[row] or text[at - 1] != NEWLINE:
                continue
            end = min(line_end(text, at), value_end)
            name_start, name_end = _name(text, at, end)
            # ">10" is a value, unless a blank line has closed the item before it.
            if count > first_item and (name_start or _follows_blank_line(text, at)):
                items[5, count - 1] = min(items[5, count - 1], at)
            if name_start:
                items[:, count] = np.int64(row), at, name_start, name_end, end, value_end
                count += 1
    for item in range(count):
        items[4, item] = skip_blanks(text, items[4, item], items[5, item])
        items[5, item] = trim_blanks(text, items[4, item], items[5, item])
    return items[:, :count].copy()


@kernel
def _name(text: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """What lies between a line's first < and its last >, or (0, 0)."""
    while start < end and byte_at(text, start) != _OPEN:
        start += 1
    while end > start and byte_at(text, end) != _CLOSE:
        end -= 1
    return (start + 1, end) if end > start else (0, 0)


@kernel
def _follows_blank_line(text: np.ndarray, at: int) -> bool:
    return line_end(text, trim_blanks(text, 0, at)) < at - 1


@kernel
def named(text: np.ndarray, items: DataItems, name: bytes) -> np.ndarray:
    """The indices of the items called `name`."""
    found = items.name_ends - items.name_starts == len(name)
    for item in np.flatnonzero(found):
        found[item] = starts_with(text, items.name_starts[item], name)
    return np.flatnonzero(found)


@kernel
def ending_like_molfiles(text: np.ndarray, items: DataItems) -> np.ndarray:
    """The indices of the items whose value ends in `M  END`, as when a `$$$$` is missing."""
    return np.flatnonzero(
        np.array([starts_with(text, at - len(END), END) for at in items.value_ends])
    )
