"""Structures as RDKit molecules, to draw or to write as text."""

from rdkit import Chem, rdBase

from molecules.chem.structures import DATIVE, Structures

_BOND_TYPES = {
    DATIVE: Chem.BondType.DATIVE,
    1: Chem.BondType.SINGLE,
    2: Chem.BondType.DOUBLE,
    3: Chem.BondType.TRIPLE,
}


def to_mol(structures: Structures, row: int) -> Chem.Mol:
    """The bonds of one molecule. Structures hold neither stereochemistry nor isotopes."""
    own = structures.take([row])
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
        Chem.SanitizeMol(mol, catchErrors=True)
        return Chem.RemoveHs(mol, sanitize=False)
