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
    return total(offsets, keys, np.ones(len(keys)))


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
    offsets: np.ndarray, keys: np.ndarray, amounts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    new_offsets, distinct, sums = (
        np.zeros_like(offsets),
        np.empty_like(keys),
        np.zeros_like(amounts),
    )
    slots = 1024
    while slots < 4 * np.diff(offsets).max():
        slots *= 2
    # A hash table of places in the result. Those of earlier molecules count as empty.
    places, size = np.full(slots, -1, np.int32), 0
    for molecule in range(len(offsets) - 1):
        first = size
        for term in range(offsets[molecule], offsets[molecule + 1]):
            key = keys[term]
            slot = key & (slots - 1)
            while (places[slot] >= first) & (distinct[max(places[slot], 0)] != key):
                slot = (slot + 1) & (slots - 1)
            is_new = places[slot] < first
            place = size if is_new else places[slot]
            places[slot], distinct[place] = place, key
            sums[place] += amounts[term]
            size += is_new
        new_offsets[molecule + 1] = size
    return new_offsets, distinct[:size], sums[:size]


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
        shift = ends[molecule] - offsets[molecule]
        for term in range(offsets[molecule], offsets[molecule + 1]):
            all_keys[term + shift] = keys[term] & _HASH_MASK | family
            all_amounts[term + shift] = amounts[term]
        ends[molecule] = offsets[molecule + 1] + shift
