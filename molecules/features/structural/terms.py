"""A molecule as a sparse vector: the keys of the terms that it holds, and the amount of each."""

from collections.abc import Mapping
from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from molecules.chem.jit import kernel

FAMILIES = 32  # A key leaves its family as the remainder of a division by this.
_HASH_MASK = (1 << 49) - FAMILIES  # Seven bytes in a TFRecord.


class Family(IntEnum):
    """Terms of one family are expected to matter alike. Training learns how much."""

    SIZE = 0
    ELEMENT = auto()
    HYDROGENS = auto()
    ATOM = auto()
    FINE_ATOM = auto()
    PAIR = auto()
    NEAR = auto()
    FINE_NEAR = auto()
    WIDE = auto()
    FAR = auto()
    SHAPE = auto()
    WIDE_SHAPE = auto()
    BOND = auto()
    ANGLE = auto()
    TORSION = auto()
    FINE_TORSION = auto()
    LENGTH = auto()
    FINE_LENGTH = auto()
    BEND = auto()
    ROLE_BEND = auto()
    FINE_BEND = auto()
    TWIST = auto()
    ROLE_TWIST = auto()
    FINE_TWIST = auto()
    PUCKER = auto()
    CONTACT = auto()
    FINE_CONTACT = auto()


# A molecule with a term of these families that training never met is out of domain.
BASIC_FAMILIES = (Family.SIZE, Family.ELEMENT, Family.LENGTH, Family.BEND)


class Terms(NamedTuple):
    """Molecule `i` owns `offsets[i]:offsets[i + 1]`, with no key twice and no amount below 0."""

    offsets: np.ndarray
    keys: np.ndarray
    amounts: np.ndarray

    def damped(self) -> "Terms":
        """For families whose presence says more than their number."""
        return self._replace(amounts=np.sqrt(self.amounts))


def count(offsets: np.ndarray, keys: np.ndarray) -> Terms:
    """How often each key occurs in each molecule."""
    return Terms(*_total(offsets, keys, None))


def total(offsets: np.ndarray, keys: np.ndarray, amounts: np.ndarray) -> Terms:
    """The sum of the amounts under each key in each molecule."""
    return Terms(*_total(offsets, keys, amounts))


def as_columns(families: Mapping[Family, Terms]) -> tuple[pa.Array, pa.Array]:
    """A list of keys and a list of amounts for each molecule."""
    offsets = np.sum([terms.offsets for terms in families.values()], axis=0)
    keys, amounts = np.empty(offsets[-1], np.int64), np.empty(offsets[-1], np.float32)
    ends = offsets[:-1].copy()
    for family, terms in families.items():
        _append(*terms, family.value, ends, keys, amounts)
    as_lists = pa.LargeListArray.from_arrays
    return as_lists(offsets, keys), as_lists(offsets, amounts)


@kernel
def _total(
    offsets: np.ndarray, keys: np.ndarray, amounts: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    new_offsets, distinct, sums = np.zeros_like(offsets), np.empty_like(keys), np.zeros(len(keys))
    # A hash table of each key's place in the result. Indices are unsigned, which is quicker.
    mask = _table_size(offsets) - 1
    held, places = np.zeros(mask + 1, np.int64), np.zeros(mask + 1, np.uint32)
    owners, size = np.full(mask + 1, -1, np.int32), 0
    for molecule in range(len(offsets) - 1):
        for term in range(np.uint64(offsets[molecule]), np.uint64(offsets[molecule + 1])):
            key = keys[term]
            slot = np.uint64(key & mask)
            while (owners[slot] == molecule) & (held[slot] != key):
                slot = np.uint64((slot + 1) & mask)
            is_new = owners[slot] != molecule
            place = np.uint32(size if is_new else places[slot])
            owners[slot], held[slot], places[slot], distinct[place] = molecule, key, place, key
            sums[place] += 1 if amounts is None else amounts[term]
            size += is_new
        new_offsets[molecule + 1] = size
    return new_offsets, distinct[:size], sums[:size]


@kernel
def _table_size(offsets: np.ndarray) -> int:
    size = 1024
    for molecule in range(len(offsets) - 1):
        while size < 4 * (offsets[molecule + 1] - offsets[molecule]):
            size *= 2
    return size


@kernel
def _append(
    offsets: np.ndarray,
    keys: np.ndarray,
    amounts: np.ndarray,
    family: int,
    ends: np.ndarray,
    all_keys: np.ndarray,
    all_amounts: np.ndarray,
) -> None:
    for molecule in range(len(ends)):
        for term in range(np.uint64(offsets[molecule]), np.uint64(offsets[molecule + 1])):
            place = np.uint64(ends[molecule])
            all_keys[place], all_amounts[place] = keys[term] & _HASH_MASK | family, amounts[term]
            ends[molecule] += 1
