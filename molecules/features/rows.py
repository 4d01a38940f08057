"""What a dataset holds about each molecule beside its features and labels."""

import numpy as np
import pyarrow as pa

from molecules.chem.batch import MoleculeBatch
from molecules.chem.structures import Structures
from molecules.features.split import Split

ID, KEY, GROUP, ATOMS, BONDS = "ID", "Key", "Group", "Atoms", "Bonds"
SCHEMA = pa.schema(
    [
        (ID, pa.large_binary()),
        (KEY, pa.int64()),  # Shared by the drawings, stereoisomers and salts of one molecule.
        (GROUP, pa.int64()),  # Shared by those that any split must keep together.
        (ATOMS, pa.large_binary()),  # With the bonds, enough to draw the molecule in a report.
        (BONDS, pa.large_binary()),
    ]
)


def describe(molecules: MoleculeBatch, split: Split) -> pa.RecordBatch:
    structures = molecules.structures
    atoms = np.stack(
        [structures.elements, structures.charges.view(np.uint8), structures.hydrogens], 1
    )
    columns = [
        [str(id_) for id_ in molecules.ids],
        *split.keys(structures),
        _as_binary(atoms, structures.atom_offsets),
        _as_binary(structures.bonds.astype("<u2"), structures.bond_offsets),
    ]
    return pa.record_batch(columns, schema=SCHEMA)


def structure_from(atoms: bytes, bonds: bytes) -> Structures:
    elements, charges, hydrogens = np.frombuffer(atoms, np.uint8).reshape(-1, 3).T
    own_bonds = np.frombuffer(bonds, "<u2").reshape(-1, 3)
    return Structures(
        atom_offsets=np.array([0, len(elements)]),
        bond_offsets=np.array([0, len(own_bonds)]),
        elements=elements,
        charges=charges.view(np.int8),
        hydrogens=hydrogens,
        coordinates=np.zeros((len(elements), 3)),
        bonds=own_bonds,
        is_3d=np.array([False]),
    )


def _as_binary(table: np.ndarray, offsets: np.ndarray) -> pa.Array:
    buffers = [None, pa.py_buffer(offsets * 3 * table.itemsize), pa.py_buffer(table.tobytes())]
    return pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers)
