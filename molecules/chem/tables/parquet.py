"""Reads Parquet files."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from molecules import storage
from molecules.chem.batch import all_in
from molecules.chem.tables.block import BLOCK_ROWS, TableBlock, choose_smiles_column
from molecules.errors import MoleculesError


def read(file: str, smiles_column: str | None, start: int) -> Iterator[TableBlock]:
    """A row's offset is its share of the file's size, so ranges of bytes divide the rows evenly."""
    try:
        with storage.open_file(file) as content:
            yield from _blocks(file, content, start, smiles_column)
    except (pa.ArrowException, OSError) as error:
        raise MoleculesError(f"{file}: not a readable Parquet file: {error}") from None


def _blocks(file: str, content: object, start: int, wanted: str | None) -> Iterator[TableBlock]:
    import pyarrow.parquet

    reader = pyarrow.parquet.ParquetFile(content, page_checksum_verification=True)
    smiles_column = choose_smiles_column(file, reader.schema_arrow.names, wanted)
    bytes_per_row = storage.size(file) / max(reader.metadata.num_rows, 1)
    end = 0
    for group in range(reader.num_row_groups):
        first, end = end, end + reader.metadata.row_group(group).num_rows
        if end * bytes_per_row < start:
            continue
        for batch in reader.iter_batches(BLOCK_ROWS, [group], use_threads=False):
            rows = np.arange(first, first + len(batch))
            first += len(batch)
            offsets = (rows * bytes_per_row).astype(np.int64)
            block = TableBlock(
                all_in(file, len(rows)),
                rows + 1,
                offsets,
                pa.Table.from_batches([batch]),
                smiles_column,
            )
            if block := block[np.searchsorted(offsets, start) :]:
                yield block
