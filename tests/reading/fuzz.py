"""Feeds the readers damaged records. For a long run:

NUMBA_BOUNDSCHECK=1 .venv/bin/python -m tests.reading.fuzz --rounds 20000 --seed 1
"""

import argparse
import random
from pathlib import Path

import numba
import numpy as np

from molecules.chem import TableBlock
from molecules.chem.sdf import scanner

SMILES = [
    b"C[C@@H]1CC[NH+](C/C=C\\c2cc3ccc(Cl)cc3[nH]2)C1.[Br-]",
    b"c1ccc2c(c1)C%10=CC(=O)[13CH2:4]C%10S2(=O)=O",
]
PIECES = [
    b"\n",
    b"\r\n",
    b"$$$$\n",
    b"999",
    b"-",
    b" ",
    b"\0",
    b"\xff",
    b"M  END",
    b"> <",
    b"%",
    b"(",
    b"[",
]


def damage(text, rng):
    for _ in range(rng.randrange(1, 4)):
        at = rng.randrange(len(text) + 1)
        elsewhere = rng.randrange(len(text) + 1)
        piece = rng.choice(
            [
                rng.choice(PIECES),
                b"%d" % rng.randrange(10),
                text[elsewhere : elsewhere + rng.randrange(80)],
                b"",
            ]
        )
        text = text[:at] + piece + text[at + rng.choice([0, len(piece), len(piece), 1, 50, 5000]) :]
    return text


def check(block):
    batch = block.parse()
    structures, sizes = batch.structures, np.diff(batch.structures.atom_offsets)
    assert len(batch.ids) == len(block.titles()) == structures.size
    assert sizes[batch.accepted_rows()].all()
    assert (sizes.repeat(np.diff(structures.bond_offsets)) > structures.bonds[:, :2].T).all()
    for name in block.names()[:3]:
        assert len(block.values(name)) == len(block)


def fuzz(rounds, seed):
    rng = random.Random(seed)
    files = [path.read_bytes() for path in sorted(Path(__file__).with_name("cases").glob("*.sdf"))]
    for _ in range(rounds):
        for text in files:
            check(scanner.scan_text(damage(text, rng), "fuzz"))
        smiles = [damage(rng.choice(SMILES), rng).decode("latin-1") for _ in range(200)]
        check(TableBlock.from_smiles(smiles, "fuzz"))


if __name__ == "__main__":
    assert numba.config.BOUNDSCHECK, "set NUMBA_BOUNDSCHECK=1"
    parser = argparse.ArgumentParser()
    parser.add_argument("--rounds", type=int, required=True)
    parser.add_argument("--seed", type=int, default=0)
    fuzz(**vars(parser.parse_args()))
