"""What travels from a file to the features: a block of records, then a batch of molecules."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import orjson

from molecules.chem.structures import Structures

CID = "PUBCHEM_COMPOUND_CID"

Id = int | str


class Rejection(NamedTuple):
    """A record that has no result, and why."""

    file: str
    position: int
    id: Id
    reason: str


class Bookmark(NamedTuple):
    """Where to begin reading a file: an offset and, in a text table, the number of that line."""

    offset: int = 0
    line: int = 0


TOP = Bookmark()


class RecordError(Exception):
    """Why one record is no molecule. Any detail follows a colon, so that reasons can be tallied."""


@dataclass(frozen=True, eq=False)
class Block(ABC):
    """Neighbouring records, not yet parsed."""

    files: np.ndarray  # Each record's. They differ only where small files have been joined.
    # Where a person finds each record: its byte in an SD file, its line or row in a table.
    positions: np.ndarray
    # Workers share a file by ranges of bytes; a record belongs to the range with its offset.
    offsets: np.ndarray
    decimal_comma_columns: frozenset[str] = field(default=frozenset(), kw_only=True)
    # Which share of a pipeline's input it is from. Each has output shards of its own.
    portion: int = field(default=0, kw_only=True)

    def __len__(self) -> int:
        return len(self.positions)

    @abstractmethod
    def __getitem__(self, rows: slice) -> Self: ...

    @abstractmethod
    def take(self, rows: np.ndarray) -> Self:
        """A copy of these rows that, unlike a slice, holds on to nothing else."""

    @abstractmethod
    def parse(self, id_name: str | None = None) -> "MoleculeBatch":
        """Read each record's structure. `id_name` is the item or column that identifies it."""

    @abstractmethod
    def names(self) -> list[str]:
        """The data items or columns."""

    @abstractmethod
    def values(self, name: str) -> list[str | None]:
        """Each record's text under `name`. A name that is repeated gives a line for each."""

    @abstractmethod
    def items(self, row: int) -> dict[str, str]:
        """One record's data items or columns."""

    @abstractmethod
    def titles(self) -> list[str]: ...

    @abstractmethod
    def own_ids(self) -> list[str | None]:
        """What identifies each record in this format, when no flag says."""

    def _at(self, rows: np.ndarray | slice, **content: Any) -> Self:
        places = {name: getattr(self, name)[rows] for name in ("files", "positions", "offsets")}
        return replace(self, **places, **content)

    def indivisible(self) -> Self:
        """This block as part of a file that only the range with its first byte reads."""
        return replace(self, offsets=np.zeros_like(self.offsets))

    def ids(self, id_name: str | None) -> list[Id]:
        found: list = self.values(id_name) if id_name else self._default_ids()
        for row in [row for row, value in enumerate(found) if value in (None, "")]:
            found[row] = f"{self.files[row]}:{self.positions[row]}"
        return found

    def _default_ids(self) -> list[Id | None]:
        own_ids = functools.cache(self.own_ids)
        return [
            int(cid) if cid and cid.isdecimal() and len(cid) < 19 else own_ids()[row]
            for row, cid in enumerate(self.values(CID))
        ]

    def values_in_any_case(self, name: str) -> list[str | None]:
        return self.values(next((own for own in self.names() if own.lower() == name), name))


@dataclass(frozen=True, eq=False)
class MoleculeBatch:
    """A block, parsed. A rejected record keeps its row, so nothing can slip to a neighbour."""

    records: Block
    structures: Structures
    reasons: Mapping[int, str]
    id_name: str | None = None

    def __len__(self) -> int:
        return len(self.records)

    @functools.cached_property
    def ids(self) -> list[Id]:
        return self.records.ids(self.id_name)

    def accepted_rows(self) -> np.ndarray:
        return np.delete(np.arange(len(self)), list(self.reasons))

    def take(self, rows: np.ndarray) -> "MoleculeBatch":
        """A copy of some accepted rows."""
        return MoleculeBatch(self.records.take(rows), self.structures.take(rows), {}, self.id_name)

    def rejection(self, row: int) -> Rejection:
        position = int(self.records.positions[row])
        return Rejection(self.records.files[row], position, self.ids[row], self.reasons[row])

    def rejections(self) -> list[Rejection]:
        return [self.rejection(row) for row in sorted(self.reasons)]

    def rejection_lines(self) -> bytes:
        return b"".join(
            orjson.dumps(rejection._asdict()) + b"\n" for rejection in self.rejections()
        )

    def rejecting(self, reasons: Mapping[int, str]) -> "MoleculeBatch":
        """This batch with more rows rejected. A row keeps the first reason it was given."""
        if not reasons:
            return self
        return MoleculeBatch(
            self.records, self.structures, {**reasons, **self.reasons}, self.id_name
        )


def all_in(file: str, records: int) -> np.ndarray:
    """The `files` of a block that has only one."""
    printable = file.encode(errors="replace").decode()  # A file's name need not be UTF-8.
    return np.array([printable], object).repeat(records)


def fill_declined(
    structures: Structures, read_one: Callable[[int], Structures]
) -> tuple[Structures, dict[int, str]]:
    """Give each record that a kernel left empty to `read_one`, which reads it or says why not."""
    parts, reasons = [structures], {}
    order = np.arange(structures.size)
    for row in np.flatnonzero(np.diff(structures.atom_offsets) == 0).tolist():
        try:
            parts.append(read_one(row))
            order[row] = structures.size + len(parts) - 2
        except RecordError as error:
            reasons[row] = str(error)
    return (Structures.concatenate(parts).take(order) if len(parts) > 1 else structures), reasons
