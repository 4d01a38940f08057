"""Divides the input into portions: the units that workers share, and that become output shards.

The division depends on the files alone, so the output is the same on any runner and with any
number of workers. Beam's own `Read` would leave all of a source's splits on one Flink worker.
"""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import apache_beam as beam
import more_itertools
import numpy as np

from molecules import storage
from molecules.chem import inputs
from molecules.chem.batch import TOP, Block, Bookmark
from molecules.chem.formats import bookmarks, joining_small, read_blocks
from molecules.pubchem import threads
from molecules.pubchem.batching import BatchFn

# The default is about 20,000 of PubChem's records.
PORTION_BYTES = int(os.environ.get("MOLECULES_PORTION_BYTES", 128 << 20))
# How many bytes of an SD file hold as much work as one byte of a table, or of an archive.
_TABLE_WEIGHT, _ARCHIVE_WEIGHT = 32, 8


class Piece(NamedTuple):
    """The records of a file whose offsets are in a range."""

    file: str
    start: Bookmark
    stop: int
    weight: int


def divide(files: Sequence[str], smiles_column: str | None = None) -> list[tuple[Piece, ...]]:
    """Cut large files up, and put small ones together."""
    pieces = (piece for file in files for piece in _cut(file, smiles_column))
    return list(
        more_itertools.constrained_batches(
            pieces, PORTION_BYTES, get_len=lambda piece: piece.weight, strict=False
        )
    )


def _cut(file: str, smiles_column: str | None) -> list[Piece]:
    size = storage.size(file)
    weight = size * (1 if inputs.suffix_of(file) in inputs.SDF_SUFFIXES else _TABLE_WEIGHT)
    if inputs.uncompressed_name(file) != os.path.basename(file):
        return [Piece(file, TOP, size, weight * _ARCHIVE_WEIGHT)]
    count = math.ceil(weight / PORTION_BYTES)
    bounds = [size * index // count for index in range(count + 1)]
    spans = zip(bookmarks(file, smiles_column, bounds[:-1]), bounds[1:], strict=True)
    return [Piece(file, start, stop, weight // count) for start, stop in spans]


class ReadPortions(beam.PTransform):
    def __init__(self, files: Sequence[str], smiles_column: str | None) -> None:
        super().__init__("ParseSDF")
        self.portions = divide(files, smiles_column)
        self._smiles_column = smiles_column

    def expand(self, begin: Any) -> beam.PCollection:
        return (
            begin
            | "Share out" >> beam.Create(enumerate(self.portions)).with_output_types(Any)
            | "Read" >> beam.ParDo(_ReadPortion(self._smiles_column))
        )


class _ReadPortion(BatchFn):
    def __init__(self, smiles_column: str | None) -> None:
        self._smiles_column = smiles_column

    @beam.DoFn.yields_batches
    def process(self, portion: tuple[int, Sequence[Piece]]) -> Iterator[Block]:
        number, pieces = portion
        for block in joining_small(block for piece in pieces for block in self._read(piece)):
            threads.stop_if_failed()
            yield replace(block, portion=number)

    def _read(self, piece: Piece) -> Iterator[Block]:
        for block in read_blocks(piece.file, self._smiles_column, piece.start):
            if inside := int(np.searchsorted(block.offsets, piece.stop)):
                yield block[:inside]
            if inside < len(block):
                return
