"""Molecules in RDKit's hands again, to be drawn or written in another format."""

from rdkit import Chem, rdBase

from molecules.chem.batch import Block
from molecules.chem.sdf import molfile
from molecules.chem.sdf.block import SdfBlock
from molecules.chem.structures import DATIVE, Structures
from molecules.chem.tables.block import TableBlock

_BOND_TYPES = {
    DATIVE: Chem.BondType.DATIVE,
    1: Chem.BondType.SINGLE,
    2: Chem.BondType.DOUBLE,
    3: Chem.BondType.TRIPLE,
}


def to_mol(own: Structures) -> Chem.Mol:
    """The bonds of one molecule. Structures hold neither stereochemistry nor isotopes."""
    mol = Chem.RWMol()
    for element, charge, hydrogens in zip(own.elements, own.charges, own.hydrogens, strict=True):
        atom = Chem.Atom(int(element))
        atom.SetFormalCharge(int(charge))
        atom.SetNumExplicitHs(int(hydrogens))
        atom.SetNoImplicit(True)
        mol.AddAtom(atom)
    for first, second, order in own.bonds.tolist():
        mol.AddBond(first, second, _BOND_TYPES[order])
    with rdBase.BlockLogs():
        Chem.SanitizeMol(mol, Chem.SANITIZE_ALL ^ Chem.SANITIZE_SETAROMATICITY, catchErrors=True)
        return Chem.RemoveHs(mol, sanitize=False)


def to_smiles(records: Block, row: int) -> str:
    """An accepted record's SMILES, with its stereochemistry: its own, if it has one."""
    if isinstance(records, TableBlock):
        return records[row : row + 1].smiles()[0]
    with rdBase.BlockLogs():
        text = molfile.tidy(to_molfile(records, row, ""), may_be_cut=False)
        mol = Chem.MolFromMolBlock(text, strictParsing=False)
        return Chem.MolToSmiles(mol or Chem.MolFromMolBlock(text, False, strictParsing=False))


def to_molfile(records: Block, row: int, title: str) -> str:
    """An accepted record's molfile: its own, if it has one, or else a 2D drawing."""
    title = " ".join(title.split()).lstrip("$")
    if isinstance(records, SdfBlock):
        return molfile.with_header(records.molfile(row), title)
    with rdBase.BlockLogs():
        smiles = to_smiles(records, row)
        mol = Chem.MolFromSmiles(smiles) or Chem.MolFromSmiles(smiles, sanitize=False)
        mol.SetProp("_Name", title)
        return Chem.MolToMolBlock(mol)
