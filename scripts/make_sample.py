"""Compute the built-in sample: 3D molecules in PubChem's form that are not PubChem's data.

The structures are public-domain NCI compounds that come with RDKit. Each gets one conformer and
the energy that PubChem3D reports: MMFF94s without electrostatics, in kcal/mol, at the stored
coordinates. Takes a few minutes.
"""

import gzip
import itertools
from collections.abc import Iterator
from pathlib import Path

from rdkit import Chem, RDConfig, RDLogger
from rdkit.Chem import AllChem

SAMPLE = Path(__file__).parents[1] / "molecules" / "pubchem" / "computed-sample.sdf.gz"
SIZE = 3000
ELEMENTS = {"H", "C", "N", "O", "F", "Si", "P", "S", "Cl", "Br", "I"}
ORIGIN = "Computed with RDKit, not PubChem data. The CID is a serial number."


def structures() -> Iterator[Chem.Mol]:
    """The compounds that PubChem3D would take: one small fragment of common elements."""
    for line in Path(RDConfig.RDDataDir, "NCI", "first_5K.smi").read_text().splitlines():
        mol = Chem.MolFromSmiles(line.split()[0])
        if mol is None or len(Chem.GetMolFrags(mol)) > 1 or mol.GetNumHeavyAtoms() > 30:
            continue
        if all(atom.GetSymbol() in ELEMENTS for atom in mol.GetAtoms()):
            yield Chem.AddHs(mol)


def force_field(mol: Chem.Mol):
    properties = AllChem.MMFFGetMoleculeProperties(mol, mmffVariant="MMFF94s")
    properties.SetMMFFEleTerm(False)
    return AllChem.MMFFGetMoleculeForceField(mol, properties)


def conformers() -> Iterator[Chem.Mol]:
    for mol in structures():
        if AllChem.MMFFHasAllMoleculeParams(mol) and AllChem.EmbedMolecule(mol, randomSeed=1) == 0:
            force_field(mol).Minimize(maxIts=500)
            yield mol


def record(number: int, mol: Chem.Mol) -> str:
    mol.SetProp("_Name", str(number))
    molfile = Chem.MolToMolBlock(mol)
    as_stored = Chem.MolFromMolBlock(molfile, removeHs=False)
    energy = force_field(as_stored).CalcEnergy()
    items = {
        "PUBCHEM_COMPOUND_CID": number,
        "PUBCHEM_MMFF94_ENERGY": f"{energy:.4f}",
        "ORIGIN": ORIGIN,
    }
    return molfile + "".join(f"> <{name}>\n{value}\n\n" for name, value in items.items()) + "$$$$\n"


if __name__ == "__main__":
    RDLogger.DisableLog("rdApp.*")
    records = itertools.starmap(record, enumerate(itertools.islice(conformers(), SIZE), 1))
    SAMPLE.write_bytes(gzip.compress("".join(records).encode(), mtime=0))
