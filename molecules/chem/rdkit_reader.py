"""Reads what the kernels decline, and refuses what is not one definite molecule."""

import re

import numpy as np
from rdkit import Chem, rdBase

from molecules.chem.batch import RecordError
from molecules.chem.structures import DATIVE, MAX_ATOMS, Structures

_ORDERS = {
    Chem.BondType.SINGLE: 1,
    Chem.BondType.DOUBLE: 2,
    Chem.BondType.TRIPLE: 3,
    Chem.BondType.DATIVE: DATIVE,
    Chem.BondType.ZERO: DATIVE,
}
_REPEATING_GROUPS = {"SRU", "MON", "MER", "COP", "CRO", "MOD", "GRA", "ANY"}
# Leaves out the search for rings and aromaticity, so bonds stay as they were drawn.
_SANITIZE = (
    Chem.SANITIZE_CLEANUP
    | Chem.SANITIZE_CLEANUP_ORGANOMETALLICS
    | Chem.SANITIZE_PROPERTIES
    | Chem.SANITIZE_KEKULIZE
    | Chem.SANITIZE_FINDRADICALS
)


def read_molfile(molfile: str) -> Structures:
    with rdBase.BlockLogs():
        try:
            mol = Chem.MolFromMolBlock(molfile, sanitize=False, removeHs=False, strictParsing=False)
        except (RuntimeError, ValueError, IndexError):
            mol = None
        if mol is None:
            raise RecordError("unreadable connection table: a bad bond, element or property")
        return _to_structures(mol)


def read_smiles(smiles: str) -> Structures:
    if not smiles:
        raise RecordError("the SMILES is empty")
    options = Chem.SmilesParserParams()
    options.sanitize = options.removeHs = options.parseName = False
    with rdBase.BlockLogs():
        # RDKit would drop a character that is not ASCII from either end, and read what is left.
        mol = Chem.MolFromSmiles(smiles, options) if re.fullmatch("[ -~]+", smiles) else None
        if mol is None:
            raise RecordError(f"not a valid SMILES: {smiles[:80]!r}")
        return _to_structures(mol)


def _to_structures(mol: Chem.Mol) -> Structures:
    _require_definite(mol)
    try:
        Chem.SanitizeMol(mol, _SANITIZE)
    except Chem.KekulizeException:
        raise RecordError("aromatic bonds fit no Kekulé form: is an NH missing?") from None
    except (ValueError, RuntimeError) as error:
        raise RecordError(f"impossible valence or aromaticity: {error}") from None
    atoms = [mol.GetAtomWithIdx(index) for index in range(mol.GetNumAtoms())]
    bonds = [_bond(bond) for bond in mol.GetBonds()]
    coordinates, is_3d = _coordinates(mol)
    if any(abs(atom.GetFormalCharge()) > 15 or atom.GetTotalNumHs() > 15 for atom in atoms):
        raise RecordError("impossible valence or aromaticity: a charge or H count over 15")
    return Structures(
        atom_offsets=np.array([0, len(atoms)]),
        bond_offsets=np.array([0, len(bonds)]),
        elements=np.array([atom.GetAtomicNum() for atom in atoms], np.uint8),
        charges=np.array([atom.GetFormalCharge() for atom in atoms], np.int8),
        hydrogens=np.array([atom.GetTotalNumHs() for atom in atoms], np.uint8),
        coordinates=coordinates,
        bonds=np.array(bonds, np.uint16).reshape(-1, 3),
        is_3d=np.array([is_3d]),
    )


def _bond(bond: Chem.Bond) -> tuple[int, int, int]:
    if bond.HasQuery() or bond.GetBondType() not in _ORDERS:
        raise RecordError("query bond, or a bond with no definite order")
    return bond.GetBeginAtomIdx(), bond.GetEndAtomIdx(), _ORDERS[bond.GetBondType()]


def _coordinates(mol: Chem.Mol) -> tuple[np.ndarray, bool]:
    if not mol.GetNumConformers():
        return np.zeros((mol.GetNumAtoms(), 3)), False
    coordinates = mol.GetConformer().GetPositions()
    if not np.isfinite(coordinates).all():
        raise RecordError("a coordinate is not a number")
    program_line = mol.GetProp("_MolFileInfo") if mol.HasProp("_MolFileInfo") else ""
    return coordinates, program_line[20:22] == "3D" or bool(coordinates[:, 2].any())


def _require_definite(mol: Chem.Mol) -> None:
    if not 0 < mol.GetNumAtoms() <= MAX_ATOMS:
        raise RecordError(f"no atoms, or over the limit of {MAX_ATOMS:,}: {mol.GetNumAtoms():,}")
    for atom in mol.GetAtoms():
        if atom.HasQuery() or atom.GetAtomicNum() == 0:
            raise RecordError(
                f"query atom, placeholder or unknown element: atom {atom.GetIdx() + 1}"
            )
    groups = Chem.GetMolSubstanceGroups(mol)
    if mol.HasProp("_molLinkNodes") or any(g.GetProp("TYPE") in _REPEATING_GROUPS for g in groups):
        raise RecordError("a polymer or repeating unit has no single formula")
    for atom, alias in _aliases(mol):
        if not _only_names(alias, atom):
            raise RecordError(f"an atom stands for a group that is not drawn: {alias!r}")


def _aliases(mol: Chem.Mol) -> list[tuple[Chem.Atom, str]]:
    """The text shown in place of an atom, except where a program has named every atom."""
    aliases = [(a, a.GetProp("molFileAlias")) for a in mol.GetAtoms() if a.HasProp("molFileAlias")]
    is_naming = len({alias for _, alias in aliases}) >= max(mol.GetNumHeavyAtoms(), 4) and all(
        alias.upper().startswith(atom.GetSymbol().upper()) for atom, alias in aliases
    )
    return ([] if is_naming else aliases) + [
        (mol.GetAtomWithIdx(group.GetAtoms()[0]), group.GetProp("LABEL"))
        for group in Chem.GetMolSubstanceGroups(mol)
        if group.GetProp("TYPE") == "SUP" and len(group.GetAtoms()) == 1 and group.HasProp("LABEL")
    ]


def _only_names(alias: str, atom: Chem.Atom) -> bool:
    """Whether `alias` is just the atom, as NH2, Me or O5' is and as OMe or NO2 is not."""
    alias, symbol = alias.strip(), atom.GetSymbol()
    if atom.GetDegree() == 1 and re.fullmatch(r"N3|C[2-9]|C\d\d", alias):  # Azide, or a chain.
        return False
    spellings = rf"|{symbol}(H\d?)?[+-]?|H\d?{symbol}|{symbol}\d+['*]?"
    return bool(re.fullmatch(spellings, alias)) or (symbol, alias) == ("C", "Me")
