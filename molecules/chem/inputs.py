"""Which files a path, folder or glob stands for."""

import logging
import os
import re
from collections.abc import Iterable

from molecules import storage
from molecules.errors import MoleculesError

SDF_SUFFIXES = (".sdf", ".sd", ".mol")
SMILES_SUFFIXES = (".smi", ".smiles", ".cxsmiles")
DELIMITED_SUFFIXES = (".csv", ".tsv", ".tab")
PARQUET_SUFFIXES = (".parquet",)
SUFFIXES = SDF_SUFFIXES + SMILES_SUFFIXES + DELIMITED_SUFFIXES + PARQUET_SUFFIXES
# A spreadsheet's text export, but in a folder more often a README. Read only when named.
TEXT_SUFFIX = ".txt"
OWN_PREFIX = ".molecules"

log = logging.getLogger(__name__)


def uncompressed_name(path: str) -> str:
    return re.sub(r"\.(gz|bz2|zst)$", "", os.path.basename(path), flags=re.IGNORECASE)


def suffix_of(path: str) -> str:
    return os.path.splitext(uncompressed_name(path))[1].lower()


def find_inputs(patterns: Iterable[str | os.PathLike[str]]) -> list[str]:
    """The molecule files that `patterns` name, each once. Logs whatever it passes over."""
    files = [file for pattern in patterns for file in _expand(storage.absolute(pattern))]
    return list(dict.fromkeys(files))


def _expand(pattern: str) -> list[str]:
    if storage.is_file(pattern):
        return [_named_file(pattern)]
    files = []
    for path in storage.children(pattern) or storage.match(pattern):
        if path == pattern or os.path.basename(path).startswith(OWN_PREFIX):
            continue
        if objection := _objection(path):
            log.warning("Passed over %s: %s", path, objection)
        else:
            files.append(path)
    if not files:
        raise MoleculesError(f"no molecule file matches {pattern} ({_known_formats()})")
    return files


def _named_file(path: str) -> str:
    if suffix_of(path) not in (*SUFFIXES, TEXT_SUFFIX):
        raise MoleculesError(f"{path}: the name does not tell the format ({_known_formats()})")
    if storage.size(path) == 0:
        raise MoleculesError(f"{path}: the file is empty")
    return path


def _objection(path: str) -> str | None:
    if os.path.basename(path).startswith("."):
        return "it is hidden"
    if not storage.is_file(path):
        return "it is not a file"
    if suffix_of(path) not in SUFFIXES:
        return "its name is not that of a molecule file"
    return "it is empty" if storage.size(path) == 0 else None


def _known_formats() -> str:
    return f"known endings: {' '.join(SUFFIXES)}, each also with .gz, .bz2 or .zst"
