"""A block of table rows, one column of which is SMILES."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pyarrow as pa

from molecules.chem.batch import Block, MoleculeBatch, all_in, fill_declined
from molecules.chem.structures import Structures, offsets_of
from molecules.chem.tables import smiles as smiles_kernel
from molecules.chem.text import as_array
from molecules.errors import MoleculesError

BLOCK_ROWS = 2048


@dataclass(frozen=True, eq=False)
class TableBlock(Block):
    table: pa.Table
    smiles_column: str
    # Rows that are malformed as rows, by position.
    faults: Mapping[int, str] = field(default_factory=dict)

    @classmethod
    def from_smiles(cls, smiles: Sequence[str], file: str) -> "TableBlock":
        """One row for each string. Positions count from 1."""
        rows = np.arange(len(smiles))
        return cls(
            all_in(file, len(rows)), rows + 1, rows, text_table(["smiles"], [smiles]), "smiles"
        )

    def __getitem__(self, rows: slice) -> Self:
        return self._at(rows, table=self.table[rows])

    def take(self, rows: np.ndarray) -> Self:
        return self._at(rows, table=self.table.take(rows))

    def parse(self, id_name: str | None = None) -> MoleculeBatch:
        smiles = self.smiles()
        offsets = offsets_of([len(text) for text in smiles])
        text = as_array("".join(smiles).encode("ascii", "replace"))
        out = Structures.allocate(len(self), len(text), len(text))
        smiles_kernel.read_all(text, offsets, out)
        structures, reasons = fill_declined(out.trimmed(), lambda row: _with_rdkit(smiles[row]))
        for row in np.flatnonzero(np.isin(self.positions, list(self.faults))).tolist():
            reasons[row] = self.faults[self.positions[row]]
        return MoleculeBatch(self, structures, reasons, id_name)

    def smiles(self) -> list[str]:
        return [text or "" for text in self.values(self.smiles_column)]

    def names(self) -> list[str]:
        return list(dict.fromkeys(self.table.column_names))

    def values(self, name: str) -> list[str | None]:
        columns = [_texts(self.table[at]) for at in self.table.schema.get_all_field_indices(name)]
        if len(columns) == 1:
            return columns[0]
        rows = zip(*columns, strict=True) if columns else [()] * len(self)
        return ["\n".join(dict.fromkeys(filter(None, cells))) or None for cells in rows]

    def items(self, row: int) -> dict[str, str]:
        own = self[row : row + 1]
        return {name: own.values(name)[0] or "" for name in self.names()}

    def titles(self) -> list[str]:
        pairs = zip(self.values_in_any_case("title"), self.values_in_any_case("name"), strict=True)
        return [title or name or "" for title, name in pairs]

    def own_ids(self) -> list[str | None]:
        ids: list = self.values_in_any_case("id")
        if all(ids):
            return ids
        return [id_ or title for id_, title in zip(ids, self.titles(), strict=True)]


def text_table(names: Sequence[str], columns: Sequence[Sequence[str]]) -> pa.Table:
    """A table of text columns. `pa.array` would do, but it imports pandas, which takes 0.3 s."""
    return pa.Table.from_arrays([text_array(column) for column in columns], names)


def text_array(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode(errors="replace") for text in texts]
    buffers = offsets_of([len(text) for text in encoded]), b"".join(encoded)
    return pa.LargeStringArray.from_buffers(len(texts), *map(pa.py_buffer, buffers))


def choose_smiles_column(file: str, names: Sequence[str], wanted: str | None) -> str:
    candidates = smiles_candidates(names, wanted)
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        raise MoleculesError(
            f"{file}: several columns could hold the SMILES ({', '.join(candidates)}); "
            "choose one with --smiles-column"
        )
    raise MoleculesError(
        f"{file}: no column is called {wanted or 'SMILES'}; the columns are "
        f"{', '.join(names)[:500]}. Name one with --smiles-column, or add a header"
    )


def smiles_candidates(names: Sequence[str], wanted: str | None) -> list[str]:
    """The names that are `wanted` or SMILES in any case; failing that, those that mention it."""
    if wanted and wanted in names:
        return [wanted]
    exact = [name for name in names if name.casefold() == (wanted or "smiles").casefold()]
    if exact or wanted:
        return list(dict.fromkeys(exact))
    return [name for name in names if "smiles" in name.casefold() and len(name.split()) <= 3]


def _texts(column: pa.ChunkedArray) -> list[str | None]:
    return [None if value is None else str(value).strip() for value in column.to_pylist()]


def _with_rdkit(smiles: str) -> Structures:
    from molecules.chem import rdkit_reader

    return rdkit_reader.read_smiles(smiles)
