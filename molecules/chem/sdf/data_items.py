"""Finds the `> <NAME>` data items of SD records."""

from typing import NamedTuple

import numpy as np

from molecules.chem.jit import kernel
from molecules.chem.sdf.v2000 import END
from molecules.chem.text import (
    NEWLINE,
    byte_at,
    find,
    line_end,
    skip_blanks,
    starts_with,
    trim_blanks,
)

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
    return DataItems(*_find(text, starts, ends).T.copy())


@kernel
def _find(text: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    items = [0][:0]  # Empty, with a type that numba can see.
    for row in range(len(starts)):
        header = _next_header(text, starts[row] + 1, ends[row])
        while header < ends[row]:
            header_end = find(text, NEWLINE, header, ends[row])
            next_header = _next_header(text, header_end, ends[row])
            name_start, name_end = _name(text, header, header_end)
            if name_start:
                value_start = skip_blanks(text, header_end, next_header)
                value_end = trim_blanks(text, value_start, next_header)
                items.extend((row, header, name_start, name_end, value_start, value_end))
            header = next_header
    return np.array(items).reshape(-1, 6)


@kernel
def _next_header(text: np.ndarray, at: int, end: int) -> int:
    """A line such as ">10" is a value, unless a blank line has closed the item before it."""
    at = find(text, _CLOSE, at, end)
    while at < end:
        end_of_line = find(text, NEWLINE, at, end)
        if text[at - 1] == NEWLINE and (
            _name(text, at, end_of_line)[0] or _follows_blank_line(text, at)
        ):
            break
        at = find(text, _CLOSE, end_of_line, end)
    return at


@kernel
def _name(text: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """What lies between a line's first < and its last >, or (0, 0)."""
    start = find(text, _OPEN, start, end)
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
