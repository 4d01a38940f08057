"""Whatever a notebook has in hand, as blocks of records; and their predictions as a data frame."""

import itertools
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import pandas as pd
from rdkit import Chem

from molecules import storage
from molecules.chem import inputs as files
from molecules.chem.batch import Block
from molecules.chem.formats import read_files
from molecules.chem.sdf.block import SdfBlock
from molecules.chem.sdf.molfile import is_molfile
from molecules.chem.survey import require_names
from molecules.chem.tables.block import BLOCK_ROWS, TableBlock
from molecules.errors import MoleculesError
from molecules.inference import tables
from molecules.inference.results import PredictionBatch


def blocks_of(inputs: Any, id_name: str | None, smiles_column: str | None) -> Iterator[Block]:
    if _is_path(inputs):
        found = files.find_inputs([inputs])
        require_names(found, filter(None, [id_name]), smiles_column)
        return read_files(found, smiles_column)
    if isinstance(inputs, pd.DataFrame):
        raise MoleculesError("pass the frame's column of molecules, such as frame['smiles']")
    return _blocks_of_texts(
        map(_as_text, [inputs] if isinstance(inputs, str | Chem.Mol) else inputs)
    )


def frame_of(batches: Iterable[PredictionBatch]) -> pd.DataFrame:
    parts = [tables.with_rejections(batch) for batch in batches]
    return (
        tables.concatenate(parts).to_pandas() if parts else pd.DataFrame(columns=["id", "reason"])
    )


def _is_path(inputs: Any) -> bool:
    if not isinstance(inputs, str) or "\n" in inputs or not inputs:
        return isinstance(inputs, os.PathLike)
    has_suffix = files.suffix_of(inputs) in (*files.SUFFIXES, files.TEXT_SUFFIX)
    return has_suffix or storage.is_url(inputs) or os.path.isdir(inputs) or inputs.endswith("/*")


def _as_text(molecule: Any) -> str:
    """A molfile or SMILES. Anything else, such as None, is an empty SMILES and so is rejected."""
    if isinstance(molecule, Chem.Mol):
        if molecule.GetNumConformers():
            return Chem.MolToMolBlock(molecule, forceV3000=True)
        return Chem.MolToSmiles(molecule, canonical=False)
    return molecule if isinstance(molecule, str) else ""


def _blocks_of_texts(texts: Iterable[str]) -> Iterator[Block]:
    done = 0
    for are_molfiles, run in itertools.groupby(texts, is_molfile):
        read = SdfBlock.from_records if are_molfiles else TableBlock.from_smiles
        while part := list(itertools.islice(run, BLOCK_ROWS)):
            block = read(part, "input")
            yield replace(block, positions=block.positions + done)
            done += len(part)
