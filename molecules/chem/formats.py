"""Which reader takes which file."""

from collections.abc import Iterator, Sequence

from molecules.chem import delimited, inputs, molfile, parquet, sdf_scanner
from molecules.chem.batch import TOP, Block, Bookmark
from molecules.errors import MoleculesError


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


def bookmarks(file: str, smiles_column: str | None, offsets: Sequence[int]) -> list[Bookmark]:
    """Where to start reading, to get the records from each of these ascending offsets on."""
    if any(offsets) and inputs.suffix_of(file) not in inputs.SDF_SUFFIXES + inputs.PARQUET_SUFFIXES:
        return delimited.bookmarks(file, smiles_column, offsets)
    return [Bookmark(offset) for offset in offsets]


def _read(file: str, smiles_column: str | None, start: Bookmark) -> Iterator[Block]:
    suffix = inputs.suffix_of(file)
    if suffix in inputs.SDF_SUFFIXES:
        return sdf_scanner.read(file, start.offset)
    if suffix in inputs.PARQUET_SUFFIXES:
        return parquet.read(file, smiles_column, start.offset)
    return delimited.read(file, smiles_column, start)


def read_text(text: str | bytes, name: str) -> Block:
    """The records of a molfile, of SDF text, or of SMILES lines with optional titles."""
    content = text.encode(errors="replace") if isinstance(text, str) else text
    if molfile.looks_like_molfile(content):
        return sdf_scanner.scan_text(content, name)
    return delimited.smiles_lines(content.decode("utf-8-sig", "replace").splitlines(), name)
