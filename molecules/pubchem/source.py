"""The Beam source for molecule files."""

import copy
import itertools
import os
from collections.abc import Iterator, Sequence
from typing import Any

import apache_beam as beam
from apache_beam.io import concat_source, filebasedsource
from apache_beam.io.iobase import RangeTracker

from molecules import storage
from molecules.chem import sections
from molecules.chem.batch import Block
from molecules.chem.formats import bookmarks, read_blocks
from molecules.chem.inputs import find_inputs
from molecules.pubchem.batching import explodes
from molecules.pubchem.portions import ReadPortions

explodes(Block)(sections.record_dicts)


class ParseSDF(filebasedsource.FileBasedSource):
    """Reads SD files, and tables of SMILES too, splitting inside any that is not compressed.

    Each record is a dict from a section's name to its lines: `MDF` for the molfile (or `SMILES`),
    and `<NAME>` for each data item or column.

    `pipeline | ParseSDF(pattern)` hands whole blocks to `FormatMolecule`, and so is many times
    faster than `beam.io.Read(ParseSDF(pattern))`, which can only pass one record at a time.
    """

    def __init__(
        self,
        file_pattern: str | os.PathLike[str] | Sequence[str],
        smiles_column: str | None = None,
    ) -> None:
        """`file_pattern` is a file, a folder or a glob, or a list of them."""
        patterns = [file_pattern] if isinstance(file_pattern, str | os.PathLike) else file_pattern
        self.files = find_inputs(patterns)
        self._smiles_column = smiles_column
        super().__init__(os.fspath(patterns[0]), compression_type="uncompressed", validate=False)

    def read_records(self, file_name: str, range_tracker: RangeTracker) -> Iterator[dict]:
        claim = _Claim(range_tracker)
        [start] = bookmarks(file_name, self._smiles_column, [range_tracker.start_position()])
        for block in read_blocks(file_name, self._smiles_column, start):
            claimed = itertools.takewhile(claim, block.offsets.tolist())
            records = zip(claimed, sections.record_dicts(block), strict=False)
            yield from (record for _, record in records)
            if claim.was_refused:
                return

    def in_blocks(self) -> beam.PTransform:
        """A transform that reads the same records, as batches."""
        return ReadPortions(self.files, self._smiles_column)

    def __ror__(self, pipeline: Any) -> beam.PCollection:
        return pipeline | self.in_blocks()

    def __rrshift__(self, label: str) -> beam.PTransform:
        return label >> self.in_blocks()

    def _get_concat_source(self) -> concat_source.ConcatSource:
        # Beam would match the pattern again, without folders and tripping over brackets.
        if self._concat_source is None:
            reader = copy.copy(self)
            reader.files = []  # Each file's source carries a copy of this one.
            self._concat_source: Any = concat_source.ConcatSource(
                [
                    filebasedsource._SingleFileSource(reader, file, 0, storage.size(file))
                    for file in self.files
                ]
            )
        return self._concat_source


class _Claim:
    """Claims a record's offset. Records that share one, as in an archive, go together."""

    def __init__(self, range_tracker: RangeTracker) -> None:
        self._try_claim = range_tracker.try_claim
        self._last_offset = -1
        self.was_refused = False

    def __call__(self, offset: int) -> bool:
        if offset != self._last_offset:
            self._last_offset, self.was_refused = offset, not self._try_claim(offset)
        return not self.was_refused
