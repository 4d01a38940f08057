"""What some files hold: record by record, or in sum."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from molecules.accounting import Tally
from molecules.chem.batch import MoleculeBatch, RecordError
from molecules.chem.numbers import read_number
from molecules.chem.sdf.block import SdfBlock
from molecules.chem.structures import MAX_ATOMS
from molecules.features.counts import count_atoms
from molecules.features.labels import PUBCHEM_ENERGY, Labels

_LIKE_AN_ID = re.compile(r"(^|[^a-z])c?id$|index|number|^$", re.IGNORECASE)


def records(molecules: MoleculeBatch, labels: Labels) -> Iterator[dict[str, Any]]:
    counts = {name: column.tolist() for name, column in count_atoms(molecules.structures).items()}
    values = labels.read(molecules.records)[0][:, 0].tolist()
    for row, title in enumerate(molecules.records.titles()):
        if row in molecules.reasons:
            yield molecules.rejection(row)._asdict()
        else:
            own = {name: column[row] for name, column in counts.items()}
            label = None if np.isnan(values[row]) else values[row]
            yield {"id": molecules.ids[row], "title": title, **own, "label": label}


@dataclass
class Item:
    """In how many records a data item or column has each kind of value."""

    present: int = 0
    numeric: int = 0
    fractional: int = 0
    binary: int = 0

    def add(self, texts: list[str | None], decimal_comma: bool) -> None:
        for text, records in Counter(filter(None, texts)).items():
            self.present += records
            try:
                value = read_number(text, decimal_comma)
            except RecordError:
                continue
            self.numeric += records
            self.fractional += records * (not value.is_integer())
            self.binary += records * (value in (0, 1))


class Inspection:
    def __init__(self) -> None:
        self.tally = Tally()
        self.kinds: Counter[str] = Counter()
        self.items: dict[str, Item] = defaultdict(Item)
        self._sizes = np.zeros(MAX_ATOMS + 1, np.int64)

    def add(self, molecules: MoleculeBatch) -> None:
        block, rows = molecules.records, molecules.accepted_rows()
        self.tally += Tally.of(len(block), len(rows), molecules.reasons.values())
        in_3d = int(molecules.structures.is_3d[rows].sum())
        flat = "in 2D" if isinstance(block, SdfBlock) else "as SMILES"
        self.kinds.update({"in 3D": in_3d, flat: len(rows) - in_3d})
        np.add.at(self._sizes, count_atoms(molecules.structures)["heavy_atoms"][rows], 1)
        for name in block.names():
            self.items[name].add(block.values(name), name in block.decimal_comma_columns)

    def sizes(self) -> tuple[int, int, int]:
        """The least, median and greatest number of heavy atoms."""
        below = self._sizes.cumsum()
        least, median, most = np.searchsorted(below, [1, (below[-1] + 1) // 2, below[-1]]).tolist()
        return least, median, most

    def likeliest_label(self) -> str | None:
        def merit(name: str) -> tuple[bool, bool, int]:
            item = self.items[name]
            return name == PUBCHEM_ENERGY, item.fractional > 0, item.numeric

        numeric = [name for name, item in self.items.items() if 2 * item.numeric > item.present]
        return max(
            (name for name in numeric if not _LIKE_AN_ID.search(name)), key=merit, default=None
        )
