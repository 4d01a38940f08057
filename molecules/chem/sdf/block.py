"""A block of SD records."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from molecules.chem.batch import Block, MoleculeBatch, all_in, fill_declined
from molecules.chem.elements import decline
from molecules.chem.jit import kernel
from molecules.chem.sdf import data_items, molfile, v2000, v3000
from molecules.chem.structures import MAX_ATOMS, Structures, offsets_of
from molecules.chem.text import Text, as_array, is_blank, join, line_end, starts_with

_SHORTEST_ATOM_LINE, _SHORTEST_BOND_LINE = 16, 8
_3D = b"3D"


@dataclass(frozen=True, eq=False)
class SdfBlock(Block):
    """Record `i` is `text[starts[i]:ends[i]]`, without its `$$$$` line."""

    text: Text
    starts: np.ndarray
    ends: np.ndarray
    encoding: str = "utf_8"

    @classmethod
    def from_records(cls, records: Sequence[str | bytes], file: str) -> "SdfBlock":
        """One row for each molfile or SD record, whatever it holds. Positions count from 1."""
        texts = [
            text.encode(errors="replace") if isinstance(text, str) else text for text in records
        ]
        texts = [text + b"\n" for text in texts]
        bounds = offsets_of([len(text) for text in texts])
        ends = bounds[:-1] + np.array([molfile.end_of_record(text) for text in texts], np.int64)
        rows = np.arange(len(texts))
        return cls(all_in(file, len(rows)), rows + 1, rows, b"".join(texts), bounds[:-1], ends)

    @classmethod
    def concatenate(cls, blocks: Sequence["SdfBlock"]) -> "SdfBlock":
        """Blocks of one encoding, as one."""
        bases = offsets_of([len(block.text) + 1 for block in blocks])[:-1]
        shifts = bases.repeat([len(block) for block in blocks])
        files, positions, offsets, starts, ends = (
            np.concatenate([getattr(block, name) for block in blocks])
            for name in ("files", "positions", "offsets", "starts", "ends")
        )
        text = b"\n".join(block.text for block in blocks)
        return cls(
            files, positions, offsets, text, starts + shifts, ends + shifts, blocks[0].encoding
        )

    def __getitem__(self, rows: slice) -> Self:
        return self._at(rows, starts=self.starts[rows], ends=self.ends[rows])

    def take(self, rows: np.ndarray) -> Self:
        spans = zip(self.starts[rows], self.ends[rows], strict=True)
        records = [self.text[start:end] for start, end in spans]
        bounds = offsets_of([len(record) for record in records])
        return self._at(rows, text=b"".join(records), starts=bounds[:-1], ends=bounds[1:])

    def parse(self, id_name: str | None = None) -> MoleculeBatch:
        table_ends = self._table_ends
        size = int((table_ends - self.starts).sum())
        out = Structures.allocate(
            len(self),
            size // _SHORTEST_ATOM_LINE + MAX_ATOMS,
            size // _SHORTEST_BOND_LINE + MAX_ATOMS,
        )
        _read_tables(self._bytes, self.starts, table_ends, out)
        structures, reasons = fill_declined(out.trimmed(), self._read_with_rdkit)
        return MoleculeBatch(self, structures, reasons, id_name).rejecting(self._run_together())

    def names(self) -> list[str]:
        names = self._slices(self._items.name_starts, self._items.name_ends)
        return list(dict.fromkeys(names))

    def values(self, name: str) -> list[str | None]:
        found = data_items.named(self._bytes, self._items, name.encode(self.encoding, "replace"))
        values: list[str | None] = [None] * len(self)
        for row, value in zip(self._items.rows[found].tolist(), self._values(found), strict=True):
            values[row] = value if values[row] in (None, value) else f"{values[row]}\n{value}"
        return values

    def items(self, row: int) -> dict[str, str]:
        own = np.arange(*np.searchsorted(self._items.rows, [row, row + 1]))
        names = self._slices(self._items.name_starts[own], self._items.name_ends[own])
        items: dict[str, str] = {}
        for name, value in zip(names, self._values(own), strict=True):
            items[name] = value if items.get(name) in (None, value) else f"{items[name]}\n{value}"
        return items

    def titles(self) -> list[str]:
        spans = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [self._decode(molfile.title(self.text, start, end)).strip() for start, end in spans]

    def own_ids(self) -> list[str | None]:
        titles: list = self.titles()
        if all(titles):
            return titles
        return [
            title or id_ for title, id_ in zip(titles, self.values_in_any_case("id"), strict=True)
        ]

    def molfile(self, row: int) -> str:
        """A record as it was written, up to its data items."""
        return self._decode(self.text[self.starts[row] : self._table_ends[row]])

    @property
    def _bytes(self) -> np.ndarray:
        return as_array(self.text)

    @functools.cached_property
    def _items(self) -> data_items.DataItems:
        return data_items.find_data_items(self._bytes, self.starts, self.ends)

    @functools.cached_property
    def _table_ends(self) -> np.ndarray:
        ends = self.ends.copy()
        firsts = np.flatnonzero(np.diff(self._items.rows, prepend=-1))
        ends[self._items.rows[firsts]] = self._items.headers[firsts]
        return ends

    def _decode(self, text: Text) -> str:
        return text.decode(self.encoding, "replace").replace("\r\n", "\n")

    def _slices(self, starts: np.ndarray, ends: np.ndarray) -> list[str]:
        return self._decode(join(self._bytes, starts, ends).tobytes()).split("\0")[:-1]

    def _values(self, items: np.ndarray) -> list[str]:
        ends = self._items.value_ends[items]
        values = self._slices(self._items.value_starts[items], ends)
        for cut in np.flatnonzero(ends == self.ends[self._items.rows[items]]):
            if values[cut]:  # With no line end, -12 may be what is left of -123.75.
                values[cut] += " (cut off)"
        return values

    def _read_with_rdkit(self, row: int) -> Structures:
        from molecules.chem import rdkit_reader

        end = self.ends[row]
        may_be_cut = self._table_ends[row] == end and not self.text.startswith(b"$$$$", end)
        return rdkit_reader.read_molfile(molfile.tidy(self.molfile(row), may_be_cut))

    def _run_together(self) -> dict[int, str]:
        suspects = data_items.ending_like_molfiles(self._bytes, self._items)
        rows = self._items.rows[suspects].tolist()
        return {
            row: molfile.RUN_TOGETHER
            for row, value in zip(rows, self._values(suspects), strict=True)
            if molfile.has_atoms(value)
        }


@kernel
def _read_tables(text: np.ndarray, starts: np.ndarray, ends: np.ndarray, out: Structures) -> None:
    stated = np.empty(MAX_ATOMS, np.int64)
    for row in range(len(starts)):
        table = text[starts[row] : ends[row]]
        program_line = line_end(table, 0) + 1
        counts_line = line_end(table, line_end(table, program_line) + 1) + 1
        out.is_3d[row] = starts_with(table[: line_end(table, program_line)], program_line + 20, _3D)
        next_line = line_end(table, counts_line) + 1
        if starts_with(table, next_line, v3000.BEGIN_TABLE):
            at = v3000.read_table(table, next_line, out, row, stated)
        else:
            at = v2000.read_table(table, counts_line, out, row, stated)
        if at == v2000.DECLINED or not is_blank(table, at, len(table)):
            decline(out, row)
