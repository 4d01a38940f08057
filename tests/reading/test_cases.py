"""SD files as people have them. The answers in expected.json are model-labelled."""

import json
from pathlib import Path

import pytest

from molecules.errors import MoleculesError
from tests.support import inspected, sd_record, write

CASES = Path(__file__).with_name("cases")
EXPECTED = json.loads((CASES / "expected.json").read_text())
KEYS = {"C": "TotalC", "H": "TotalH", "O": "TotalO", "N": "TotalN", "heavy": "heavy_atoms"}

# Where a record may be either read or rejected, these are the ones that we reject, by number.
REJECTED = {
    "alias_abbreviation.sdf": {1, 2},
    "aromatic_bond_4_ambiguous.sdf": {1, 2},
    "coords_run_together_off_column.sdf": {2},
    "corrupt_counts_too_low.sdf": {2},
    "polymer_sru.sdf": {1},
    "rgroup_star_atoms.sdf": {1, 2, 3},
    "unusual_valence.sdf": {2, 3},
}
READABLE = [name for name, case in EXPECTED.items() if "error" not in case]


@pytest.mark.parametrize("name", sorted(set(READABLE) - {"missing_delimiter_between.sdf"}))
def test_each_record_is_read_rightly_or_rejected(name):
    records = inspected(CASES / name, "--label", "ENERGY")
    for number, (want, got) in enumerate(zip(EXPECTED[name]["records"], records, strict=True), 1):
        if "reject" in want or number in REJECTED.get(name, ()):
            assert set(got) == {"file", "position", "id", "reason"}
        else:
            want = {KEYS.get(key, key): value for key, value in want.get("either", want).items()}
            assert got == got | want


@pytest.mark.parametrize("name", sorted(EXPECTED.keys() - READABLE))
def test_a_file_that_is_no_sd_file_is_named(name):
    with pytest.raises(MoleculesError, match=name):
        inspected(CASES / name)


def test_small_files_read_together_are_read_as_they_are_alone():
    paths = [CASES / name for name in sorted(READABLE)]
    alone = [record for path in paths for record in inspected(path, "--label", "ENERGY")]
    assert inspected(paths[-1], "--label=ENERGY", *paths[:-1]) == alone


def test_a_missing_delimiter_never_moves_a_label(tmp_path):
    unlabelled = sd_record("CCO", "first", NOTE="x").removesuffix("$$$$\n")
    path = write(tmp_path / "a.sdf", [unlabelled, sd_record("CN", Y=2), sd_record("C", Y=3)])
    pair, last = inspected(path, "--label", "Y")
    assert "no $$$$ between" in pair["reason"]
    assert last["label"] == 3


@pytest.mark.parametrize(
    ("alias", "is_read"),
    [("CH3", True), ("Me", True), ("OMe", False), ("CO2H", False), ("CF3", False), ("C12", False)],
)
def test_an_alias_is_either_the_atom_itself_or_a_rejection(tmp_path, alias, is_read):
    record = sd_record("OCC").replace("M  END", f"A    3\n{alias}\nM  END")
    [got] = inspected(write(tmp_path / "a.sdf", record))
    assert ("reason" not in got) == is_read


def test_a_position_is_the_byte_where_the_record_starts(tmp_path):
    good = sd_record("CCO")
    _, bad = inspected(write(tmp_path / "a.sdf", [good, "junk\n$$$$\n"]))
    assert bad["position"] == len(good)


def test_ids_come_from_the_flag_the_cid_the_title_or_the_position(tmp_path):
    records = [
        sd_record("C", "title", PUBCHEM_COMPOUND_CID=12, CODE="007"),
        sd_record("C", "title", CODE="1e3"),
        sd_record("C"),
    ]
    path = write(tmp_path / "a.sdf", records)
    nameless = f"{path}:{len(records[0] + records[1])}"
    assert [record["id"] for record in inspected(path)] == [12, "title", nameless]
    assert [record["id"] for record in inspected(path, "--id", "CODE")] == ["007", "1e3", nameless]
