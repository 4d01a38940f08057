"""Records and molecules as the walkthrough's dicts, and those dicts as records again."""

import functools
import io
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from rdkit import Chem

from molecules.chem.batch import Block, MoleculeBatch, all_in
from molecules.chem.elements import missing_hydrogens, valences_and_degrees
from molecules.chem.sdf import molfile
from molecules.chem.sdf.block import SdfBlock
from molecules.chem.sdf.v2000 import RADICAL_CODE, ZERO_VALENCE_CODE
from molecules.chem.structures import DATIVE, Structures
from molecules.chem.tables.block import TableBlock, text_table

MOLFILE_SECTION, SMILES_SECTION = "MDF", "SMILES"
_COORDINATION_BOND = 9
_AFTER_SYMBOL, _AFTER_ORDER = 34, 9
# V2000 fields that are no part of a structure, and so come from the text: their columns.
_ATOM_FIELDS = {
    "mass_difference": slice(34, 36),
    "atom_stereo_parity": slice(39, 42),
    "hydrogen_count": slice(42, 45),
    "stereo_care_box": slice(45, 48),
    "valence": slice(48, 51),
    "h0_designator": slice(51, 54),
    "atom_atom_mapping_number": slice(60, 63),
    "inversion_retention": slice(63, 66),
    "exact_change_flag": slice(66, 69),
}
_BOND_FIELDS = {
    "bond_stereo": slice(9, 12),
    "bond_topology": slice(15, 18),
    "reacting_center_status": slice(18, 21),
}


class Origin(NamedTuple):
    file: str = "input"
    position: int = 1
    title: str = ""
    is_3d: bool = False
    decimal_comma_columns: frozenset[str] = frozenset()


class Traceable(dict):
    """A dict that remembers, outside its keys, which record it came from."""

    origin = Origin()


def record_dicts(block: Block) -> Iterator[dict[str, list[str]]]:
    """Each record as its sections' lines: the molfile or the SMILES, then each `<item>`."""
    if isinstance(block, TableBlock):
        sections = [{SMILES_SECTION: [smiles]} for smiles in block.smiles()]
    elif isinstance(block, SdfBlock):
        sections = [{MOLFILE_SECTION: _lines(block.molfile(row))} for row in range(len(block))]
    for row, title in enumerate(block.titles()):
        yield _traceable(sections[row], block, row, title)


def molecule_dicts(molecules: MoleculeBatch) -> Iterator[dict[str, Any]]:
    """Each accepted molecule as its atoms, its bonds, and the lines of each `<item>`."""
    block, titles = molecules.records, molecules.records.titles()
    for row in molecules.accepted_rows().tolist():
        own = molecules.structures.one(row)
        atom_lines, bond_lines = _v2000_lines(block, row, len(own.elements), len(own.bonds))
        table = {"atoms": _atoms(own, atom_lines), "bonds": _bonds(own, bond_lines)}
        yield _traceable(table, block, row, titles[row], bool(own.is_3d[0]))


def block_from_dict(record: Mapping[str, Any]) -> Block:
    """The record that either kind of dict stands for, with any changes made to the dict."""
    origin = getattr(record, "origin", Origin())
    items = {key[1:-1]: "".join(record[key]).strip() for key in record if key.startswith("<")}
    block: Block
    if SMILES_SECTION in record:
        cells = {"title": origin.title, **items, SMILES_SECTION: record[SMILES_SECTION][0]}
        table = text_table(list(cells), [[cell] for cell in cells.values()])
        block = TableBlock(np.zeros(1), np.zeros(1), np.zeros(1), table, SMILES_SECTION)
    else:
        text = (
            "".join(record[MOLFILE_SECTION])
            if MOLFILE_SECTION in record
            else _v3000(record, origin)
        )
        block = SdfBlock.from_records([text + molfile.format_items(items)], "")
    return replace(
        block,
        files=all_in(origin.file, 1),
        positions=np.array([origin.position]),
        decimal_comma_columns=origin.decimal_comma_columns,
    )


def _lines(text: str) -> list[str]:
    return io.StringIO(text.removesuffix("\n") + "\n").readlines()


def _traceable(head: dict, block: Block, row: int, title: str, is_3d: bool = False) -> Traceable:
    items = {f"<{name}>": _lines(value) for name, value in block.items(row).items()}
    record = Traceable(head | items)
    position = int(block.positions[row])
    record.origin = Origin(block.files[row], position, title, is_3d, block.decimal_comma_columns)
    return record


def _v2000_lines(block: Block, row: int, atoms: int, bonds: int) -> tuple[list[str], list[str]]:
    lines = molfile.v2000_body(block.molfile(row)) if isinstance(block, SdfBlock) else []
    lines += [""] * (atoms + bonds - len(lines))
    return lines[:atoms], lines[atoms : atoms + bonds]


def _atoms(own: Structures, lines: list[str]) -> list[dict[str, Any]]:
    used = valences_and_degrees(own.bonds, len(lines))[0]
    kinds = np.stack([own.elements, own.charges, own.hydrogens, used], axis=1).tolist()
    return [
        {"x": x, "y": y, "z": z, **_atom_fields(line[_AFTER_SYMBOL:], *kind)}
        for (x, y, z), line, kind in zip(own.coordinates.tolist(), lines, kinds, strict=True)
    ]


@functools.lru_cache(4096)
def _atom_fields(columns: str, element: int, charge: int, hydrogens: int, used: int) -> dict:
    fields = _integers(" " * _AFTER_SYMBOL + columns, _ATOM_FIELDS)
    if hydrogens != missing_hydrogens(element, charge, used):  # A radical, say.
        fields["valence"] = used + hydrogens or ZERO_VALENCE_CODE
    symbol = Chem.GetPeriodicTable().GetElementSymbol(element)
    code = RADICAL_CODE - charge if 0 < abs(charge) <= 3 else 0
    return {"atom_symbol": symbol, "charge": code, **fields}


def _bonds(own: Structures, lines: list[str]) -> list[dict[str, int]]:
    return [
        {
            "first_atom_number": first + 1,
            "second_atom_number": second + 1,
            **_bond_fields(line[_AFTER_ORDER:], order),
        }
        for (first, second, order), line in zip(own.bonds.tolist(), lines, strict=True)
    ]


@functools.lru_cache(256)
def _bond_fields(columns: str, order: int) -> dict[str, int]:
    kind = _COORDINATION_BOND if order == DATIVE else order
    return {"bond_type": kind, **_integers(" " * _AFTER_ORDER + columns, _BOND_FIELDS)}


def _integers(line: str, columns: dict[str, slice]) -> dict[str, int]:
    texts = {name: line[own].strip() for name, own in columns.items()}
    return {name: int(t) if t.removeprefix("-").isdecimal() else 0 for name, t in texts.items()}


def _v3000(molecule: Mapping[str, Any], origin: Origin) -> str:
    atoms, bonds = molecule["atoms"], molecule["bonds"]
    table = [
        "BEGIN CTAB",
        f"COUNTS {len(atoms)} {len(bonds)} 0 0 0",
        "BEGIN ATOM",
        *(f"{number} {_v3000_atom(atom)}" for number, atom in enumerate(atoms, 1)),
        "END ATOM",
        *(["BEGIN BOND", *map(_v3000_bond, enumerate(bonds, 1)), "END BOND"] if bonds else []),
        "END CTAB",
    ]
    header = [
        " ".join(origin.title.split()),
        " " * 20 + "3D" * origin.is_3d,
        "",
        molfile.V3000_COUNTS,
    ]
    return "\n".join([*header, *(f"M  V30 {line}" for line in table), "M  END\n"])


def _v3000_atom(atom: Mapping[str, Any]) -> str:
    text = f"{atom['atom_symbol']} {atom['x']:.6f} {atom['y']:.6f} {atom['z']:.6f} 0"
    if code := atom.get("charge"):
        text += " RAD=2" if code == RADICAL_CODE else f" CHG={RADICAL_CODE - code}"
    if valence := atom.get("valence"):
        text += f" VAL={-1 if valence == ZERO_VALENCE_CODE else valence}"
    return text


def _v3000_bond(numbered: tuple[int, Mapping[str, int]]) -> str:
    number, bond = numbered
    return f"{number} {bond['bond_type']} {bond['first_atom_number']} {bond['second_atom_number']}"
