"""Tables of SMILES as people save them."""

import pyarrow as pa
import pyarrow.parquet
import pytest

from molecules.errors import MoleculesError
from tests.support import in_process, inspected, write

CLEAN = "id,smiles,y\n007,CCO,1.5\né2,c1ccccc1,-0.25\nx3,CN,0\n"
SEMICOLONS = CLEAN.replace(",", ";")


def essentials(path, *flags):
    records = inspected(path, "--label", "y", *flags)
    return [r.get("reason") or (r["id"], r["TotalH"], r["label"]) for r in records]


EXPECTED = [("007", 6, 1.5), ("é2", 6, -0.25), ("x3", 5, 0)]
SAME_AS_CLEAN = {
    "clean.csv": CLEAN,
    "semicolons.csv": SEMICOLONS,
    "decimal commas.csv": SEMICOLONS.replace(".", ","),
    "quoted decimal commas.csv": CLEAN.replace("1.5", '"1,5"').replace("-0.25", '"-0,25"'),
    "tabs.tsv": CLEAN.replace(",", "\t"),
    "bom.csv": "\ufeff" + CLEAN,
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "empty rows.csv": "\n,,\n" + CLEAN.replace("\n", "\n\n,,\n"),
    "title.csv": "SMILES export,,\nmade on 2 January, by hand\n\n" + CLEAN,
    "wordy title.csv": "My SMILES, as sent, in May, by the vendor\n" + CLEAN,
    "years for names.csv": CLEAN.replace("smiles,y", "the_smiles,y,2025,2026"),
    "excel hint.csv": "sep=;\n" + SEMICOLONS,
    "spaces.csv": CLEAN.replace(",", " , "),
    "trailing commas.csv": CLEAN.replace("\n", ",,\n"),
    "no final newline.csv": CLEAN.strip(),
    "minus sign.csv": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "capitals.CSV": CLEAN.replace("id,smiles", "ID,Canonical_SMILES"),
    "unicode.txt": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows.csv": CLEAN.encode("cp1252"),
    "header.smi": "SMILES id y\nCCO 007 1.5\n# a remark\nc1ccccc1 é2 -0.25\n\nCN x3 0\n",
}


@pytest.mark.parametrize("name", SAME_AS_CLEAN)
def test_a_table_as_people_save_it(tmp_path, name):
    assert essentials(write(tmp_path / name, SAME_AS_CLEAN[name])) == EXPECTED


def test_parquet(tmp_path):
    table = {"id": ["007", "é2", "x3"], "SMILES": ["CCO", "c1ccccc1", "CN"], "y": [1.5, -0.25, 0]}
    pyarrow.parquet.write_table(pa.table(table), tmp_path / "a.parquet", row_group_size=2)
    assert essentials(tmp_path / "a.parquet") == EXPECTED


def test_smiles_file_without_a_header(tmp_path):
    path = write(tmp_path / "a.smi", "CCO smiles_1 (crude)\n[CH2]C |^1:0| radical\nC\n")
    assert essentials(path) == [
        ("smiles_1 (crude)", 6, None),
        ("radical", 5, None),
        (f"{path}:3", 4, None),
    ]


@pytest.mark.parametrize("text", ["", "NaN", ">10", "1e99", "5 mM", "1_0", '"1,234"', "١٢"])
def test_what_is_not_plainly_a_number_is_no_label(tmp_path, text):
    path = write(tmp_path / "a.csv", f"id,smiles,y\na,C,{text}\nb,C,2.5\n")
    assert essentials(path) == [("a", 4, None), ("b", 4, 2.5)]


def test_a_column_settles_whether_a_comma_is_decimal(tmp_path):
    path = write(tmp_path / "a.csv", "id;smiles;y\na;C;1,234\nb;C;0,5\nc;C;1.234\n")
    assert [label for *_, label in essentials(path)] == [1.234, 0.5, None]


def test_a_repeated_column_must_agree_with_itself(tmp_path):
    path = write(tmp_path / "a.csv", "id,smiles,y,y\na,C,1,1\nb,C,1,2\n")
    assert essentials(path) == [("a", 4, 1), ("b", 4, None)]


def test_bad_rows_are_rejected_by_line_and_spare_their_neighbours(tmp_path):
    bad = 'b,C1CC,2\nc,CC,1,5\nd,,3\n"e"e,C,4\nf,CC O,5\ng,C*,6\n'
    rows = f'id,smiles,y\n"two\nlines",C,1\n{bad}h,N,7\n'
    records = inspected(write(tmp_path / "a.csv", rows), "--label", "y")
    assert [record.get("position") for record in records] == [None, 4, 5, 6, 7, 8, 9, None]
    assert (records[0]["label"], records[-1]["label"]) == (1, 7)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a,b\nCCO,1\n", "no column is called SMILES; the columns are a, b"),
        ("reactant_smiles,product_smiles\nC,N\n", "--smiles-column"),
        ('id,smiles\n"a,C\nb,N\nc,O\n', "a quote on line 2 is not closed"),
        ("id,smiles\n", "holds no records"),
    ],
)
def test_doubt_is_an_error_that_names_the_cause(tmp_path, content, cause):
    with pytest.raises(MoleculesError, match=cause):
        inspected(write(tmp_path / "a.csv", content))


def test_smiles_column_settles_doubt(tmp_path):
    path = write(tmp_path / "a.csv", "id,smiles,product\na,C,N\n")
    assert essentials(path, "--smiles-column", "product") == [("a", 3, None)]


def test_inspect_sums_up_and_suggests_a_command(tmp_path):
    path = write(tmp_path / "my file.csv", "id,smiles,is active\n1,CCO,1\n2,C(,0\n3,c1ccccc1,0\n")
    summary = in_process("inspect", path)
    assert "3 read = 2 usable + 1 rejected" in summary
    assert "1  not a valid SMILES" in summary
    assert "Heavy atoms: 3 to 6" in summary
    assert f"run --data-sources '{path}' --label 'is active' --task classification" in summary
