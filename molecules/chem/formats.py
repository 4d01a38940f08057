"""Which reader takes which file."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, cast

import more_itertools

from molecules.chem import inputs
from molecules.chem.batch import TOP, Block, Bookmark
from molecules.chem.sdf import molfile, scanner
from molecules.chem.sdf.block import SdfBlock
from molecules.chem.streams import HEAD_BYTES
from molecules.chem.tables import delimited, parquet
from molecules.errors import MoleculesError

_JOINED = 256


def read_blocks(
    file: str, smiles_column: str | None = None, start: Bookmark = TOP
) -> Iterator[Block]:
    """The records of `file` from `start` on, a block at a time."""
    is_empty = start.offset == 0
    for block in _read(file, smiles_column, start):
        is_empty = False
        yield block
    if is_empty:
        raise MoleculesError(f"{file}: the file holds no records")


def read_files(files: Iterable[str], smiles_column: str | None = None) -> Iterator[Block]:
    return joining_small(block for file in files for block in read_blocks(file, smiles_column))


def joining_small(blocks: Iterable[Block]) -> Iterator[Block]:
    """The same records in fewer blocks, so that a folder of molfiles is not a batch for each."""
    for encoding, run in itertools.groupby(blocks, _encoding_if_small):
        if encoding is None:
            yield from run
        else:
            yield from map(SdfBlock.concatenate, more_itertools.chunked(cast(Any, run), _JOINED))


def _encoding_if_small(block: Block) -> str | None:
    return block.encoding if isinstance(block, SdfBlock) and len(block.text) < HEAD_BYTES else None


def bookmarks(file: str, smiles_column: str | None, offsets: Sequence[int]) -> list[Bookmark]:
    """Where to start reading, to get the records from each of these ascending offsets on."""
    if any(offsets) and inputs.suffix_of(file) not in inputs.SDF_SUFFIXES + inputs.PARQUET_SUFFIXES:
        return delimited.bookmarks(file, smiles_column, offsets)
    return [Bookmark(offset) for offset in offsets]


def _read(file: str, smiles_column: str | None, start: Bookmark) -> Iterator[Block]:
    suffix = inputs.suffix_of(file)
    if suffix in inputs.SDF_SUFFIXES:
        return scanner.read(file, start.offset)
    if suffix in inputs.PARQUET_SUFFIXES:
        return parquet.read(file, smiles_column, start.offset)
    return delimited.read(file, smiles_column, start)


def read_text(text: str | bytes, name: str) -> Block:
    """The records of a molfile, of SDF text, or of SMILES lines with optional titles."""
    content = text.encode(errors="replace") if isinstance(text, str) else text
    if molfile.looks_like_molfile(content):
        return scanner.scan_text(content, name)
    return delimited.smiles_lines(content.decode("utf-8-sig", "replace").splitlines(), name)
