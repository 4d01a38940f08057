"""Which reader takes which file."""

from collections.abc import Iterator

from molecules.chem import inputs
from molecules.chem.batch import Block
from molecules.errors import MoleculesError


def read_blocks(file: str, start: int = 0, smiles_column: str | None = None) -> Iterator[Block]:
    """The records of `file` whose offset is `start` or more, a block at a time."""
    is_empty = start == 0
    for block in _read(file, start, smiles_column):
        is_empty = False
        yield block
    if is_empty:
        raise MoleculesError(f"{file}: the file holds no records")


def _read(file: str, start: int, smiles_column: str | None) -> Iterator[Block]:
    from molecules.chem import delimited, parquet, sdf_scanner

    suffix = inputs.suffix_of(file)
    if suffix in inputs.SDF_SUFFIXES:
        return sdf_scanner.read(file, start)
    if suffix in inputs.PARQUET_SUFFIXES:
        return parquet.read(file, start, smiles_column)
    return delimited.read(file, start, smiles_column)


def read_text(text: str | bytes, name: str) -> Block:
    """The records of a molfile, of SDF text, or of SMILES lines with optional titles."""
    from molecules.chem import delimited, molfile, sdf_scanner

    content = text.encode(errors="replace") if isinstance(text, str) else text
    if molfile.looks_like_molfile(content):
        return sdf_scanner.scan_text(content, name)
    return delimited.smiles_lines(content.decode("utf-8-sig", "replace").splitlines(), name)
