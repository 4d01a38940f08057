"""The walkthrough's Python names, in a user's own pipeline."""

import gzip
import runpy
from unittest import mock

import apache_beam as beam
import pyarrow as pa
import pyarrow.parquet
import pytest
import tensorflow_transform as tft
import tensorflow_transform.beam as tft_beam
from apache_beam.io import source_test_utils
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.testing import test_stream
from apache_beam.testing.util import assert_that, equal_to
from hypothesis import given, settings, strategies

from molecules import pubchem
from molecules.chem import streams
from molecules.chem.sdf import scanner
from molecules.chem.tables import delimited
from molecules.errors import MoleculesError
from molecules.pubchem import batching, portions
from molecules.pubchem.runner import pipeline
from tests.reading.test_cases import CASES
from tests.support import (
    ENERGY,
    ROOT,
    in_process,
    inspected,
    json_lines,
    sd_record,
    write,
)

METHOXIDE = """methoxide
     RDKit          3D

  2  1  0  0  0  0  0  0  0  0999 V2000
   -0.0782   -1.5651    1.3894 O   0  5  0  0  0  0  0  0  0  0  0  0
    1.0000    0.0000    0.0000 C   0  0  3  0  0  0  0  0  0  7  0  0
  1  2  1  6  0  0  0
M  CHG  1   1  -1
M  END
"""
RECORD = f"{METHOXIDE}> <PUBCHEM_COMPOUND_CID>\n3\n\n> <{ENERGY}>\n19.4085\n\n$$$$\n"
ITEMS = {"<PUBCHEM_COMPOUND_CID>": ["3\n"], f"<{ENERGY}>": ["19.4085\n"]}
FEATURES = {"ID": 3, "TotalC": 1, "TotalH": 3, "TotalO": 1, "TotalN": 0, "Energy": 19.4085}
ZEROS = dict.fromkeys(
    [
        "atom_atom_mapping_number",
        "atom_stereo_parity",
        "charge",
        "exact_change_flag",
        "h0_designator",
        "hydrogen_count",
        "inversion_retention",
        "mass_difference",
        "stereo_care_box",
        "valence",
        "x",
        "y",
        "z",
    ],
    0,
)
MOLECULE = {
    "atoms": [
        ZEROS | {"atom_symbol": "O", "x": -0.0782, "y": -1.5651, "z": 1.3894, "charge": 5},
        ZEROS
        | {"atom_symbol": "C", "x": 1, "atom_stereo_parity": 3, "atom_atom_mapping_number": 7},
    ],
    "bonds": [
        {
            "first_atom_number": 1,
            "second_atom_number": 2,
            "bond_type": 1,
            "bond_stereo": 6,
            "bond_topology": 0,
            "reacting_center_status": 0,
        }
    ],
    **ITEMS,
}
SOURCES = {
    "bare": pubchem.ParseSDF,
    "read": lambda path: beam.io.Read(pubchem.ParseSDF(path)),
    "text": lambda path: beam.Create([path.read_text()]),
}


@pytest.mark.parametrize("source", SOURCES)
def test_each_step_gives_the_walkthroughs_dicts(tmp_path, source):
    path = write(tmp_path / "a.sdf", [RECORD, "junk\n$$$$\n"])
    with pipeline() as p:
        formatted = p | "Read" >> SOURCES[source](path) | beam.ParDo(pubchem.FormatMolecule())
        assert_that(formatted, equal_to([MOLECULE]), "formatted")
        assert_that(formatted | beam.ParDo(pubchem.CountAtoms()), equal_to([FEATURES]), "counted")
        assert_that(
            p | pubchem.SimpleFeatureExtraction(SOURCES[source](path)), equal_to([FEATURES])
        )


def test_the_steps_work_in_a_streaming_pipeline():
    with pipeline(PipelineOptions(["--streaming"])) as p:
        messages = (
            test_stream.TestStream().add_elements([RECORD.encode()]).advance_watermark_to_infinity()
        )
        assert_that(p | pubchem.SimpleFeatureExtraction(messages), equal_to([FEATURES]))


def test_a_record_is_its_sections_lines(tmp_path):
    with pipeline() as p:
        records = p | pubchem.ParseSDF(write(tmp_path / "a.sdf", RECORD))
        assert_that(records, equal_to([{"MDF": METHOXIDE.splitlines(keepends=True), **ITEMS}]))


def test_a_transform_of_your_own_between_the_steps_changes_no_count(tmp_path):
    names = [
        "m_rad",
        "m_chg",
        "valence_field",
        "salts",
        "metal_coordination",
        "v3000",
        "aromatic_bond_4",
    ]
    files = [str(CASES / f"{name}.sdf") for name in names] + [
        str(write(tmp_path / "a.smi", "[NH4+] x"))
    ]
    with pipeline() as p:
        counted = (
            p
            | pubchem.ParseSDF(files)
            | "Look at records" >> beam.Filter(lambda record: True)
            | beam.ParDo(pubchem.FormatMolecule())
            | "Look at molecules" >> beam.Filter(lambda molecule: True)
            | beam.ParDo(pubchem.CountAtoms())
            | beam.Map(lambda features: (features["ID"], features["TotalH"]))
        )
        expected = [
            (record["id"], record["TotalH"]) for file in files for record in inspected(file)
        ]
        assert_that(counted, equal_to(expected))


def test_the_walkthroughs_preprocessing_as_written(sample_sdf, tmp_path):
    with pipeline() as p, tft_beam.Context(temp_dir=str(tmp_path)):
        dataset = (
            p
            | pubchem.SimpleFeatureExtraction(pubchem.ParseSDF(str(sample_sdf)))
            | beam.ParDo(pubchem.ValidateInputData(pubchem.FEATURE_SPEC))
        )
        metadata = tft.DatasetMetadata.from_feature_spec(pubchem.FEATURE_SPEC)
        (scaled, _), _ = (dataset, metadata) | tft_beam.AnalyzeAndTransformDataset(
            pubchem.normalize_inputs
        )
        keys = ("Energy", "NormalizedC", "NormalizedH", "NormalizedN", "NormalizedO")
        assert_that(
            scaled | beam.Map(lambda row: tuple(sorted(row))), equal_to([keys] * 600), "keys"
        )
        assert_that(
            scaled | beam.Map(lambda row: row["NormalizedC"]) | beam.CombineGlobally(max),
            equal_to([1]),
        )


@pytest.mark.parametrize("element", [{"TotalC": 1}, FEATURES | {"TotalC": "one"}, "text"])
def test_validation_stops_elements_that_do_not_match(element):
    with pytest.raises(MoleculesError), pipeline() as p:
        p | beam.Create([element]) | beam.ParDo(pubchem.ValidateInputData(pubchem.FEATURE_SPEC))


@pytest.mark.parametrize(
    "between", [[], [beam.Map(dict), beam.ParDo(pubchem.ValidateInputData(pubchem.FEATURE_SPEC))]]
)
def test_predict_py_offers_run_and_predict(counts_work, sample_sdf, tmp_path, between):
    script = runpy.run_path(ROOT / "predict.py")["__getattr__"]
    extraction = pubchem.SimpleFeatureExtraction(pubchem.ParseSDF(sample_sdf))
    for own in between:
        extraction |= own
    script("run")(str(counts_work), extraction, beam.io.WriteToText(f"{tmp_path}/part"))
    assert issubclass(script("Predict"), beam.DoFn)
    for got, want in zip(
        json_lines(tmp_path), json_lines(counts_work / "predictions"), strict=True
    ):
        assert got == {
            "id": want["id"],
            "predictions": pytest.approx(want["predictions"], abs=1e-3),
        }


def test_the_scripts_never_explode_a_batch(sample_sdf, tmp_path):
    with mock.patch.object(
        batching._Converter, "explode_batch", side_effect=AssertionError
    ) as explode:
        in_process("run", "--work-dir", tmp_path, "--data-sources", sample_sdf)
        assert not explode.called
        with pytest.raises(RuntimeError, match="AssertionError"), pipeline() as p:
            p | pubchem.ParseSDF(sample_sdf) | beam.Map(len)


TABLE = 'id,smiles\n1,C\n"2\n3,CC\n",CO\n4,CN\n'
SMALL = {
    "a.sdf": "a\nM  END\n$$$$\nb\n$$$$ \r\n\n$$$$\nc $$$$\n$$$$x\n$$$$\nd",
    "a.csv": TABLE,
    "a.smi": "C a\nCC b\n\nCCC c\n",
}


@pytest.mark.parametrize("name", SMALL)
def test_the_source_splits_at_every_point_while_it_is_read(tmp_path, name):
    [split] = pubchem.ParseSDF(write(tmp_path / name, SMALL[name])).split(1 << 20)
    source_test_utils.assert_split_at_fraction_exhaustive(
        split.source, perform_multi_threaded_test=False
    )


@pytest.fixture(scope="module")
def splittable(tmp_path_factory):
    folder = tmp_path_factory.mktemp("splittable")
    records = [sd_record("C" * n, str(n)) for n in range(1, 9)]
    write(folder / "a.sdf", records)
    write(folder / "b.sdf.gz", gzip.compress("".join(records).encode()))
    write(folder / "c.csv", "\ufeff" + TABLE + 'é,O\r\n"\n",N\n' * 100)
    write(folder / "f.txt.tsv", TABLE.encode("utf-16"))
    write(folder / "d.csv.gz", gzip.compress(TABLE.encode()))
    pyarrow.parquet.write_table(
        pa.table({"smiles": ["C", "N"] * 50}), folder / "e.parquet", row_group_size=30
    )
    return folder


@settings(max_examples=25)
@given(bundle_size=strategies.integers(30, 3000), block_bytes=strategies.integers(1, 2000))
def test_any_bundles_hold_each_record_once(splittable, bundle_size, block_bytes):
    source = pubchem.ParseSDF(splittable)
    expected = source_test_utils.read_from_source(source)
    assert len(expected) == 8 + 8 + 203 + 3 + 3 + 100
    with (
        mock.patch.object(scanner, "BLOCK_BYTES", block_bytes),
        mock.patch.object(streams, "HEAD_BYTES", 300),
        mock.patch.object(delimited, "BLOCK_ROWS", 7),
    ):
        splits = [(s.source, s.start_position, s.stop_position) for s in source.split(bundle_size)]
        assert [
            r for split in splits for r in source_test_utils.read_from_source(*split)
        ] == expected


@pytest.mark.parametrize("portion_bytes", [700, 5000])
def test_any_portions_hold_each_record_once_at_its_position(splittable, portion_bytes):
    source = pubchem.ParseSDF(splittable)
    expected = [(record.origin, record) for record in source_test_utils.read_from_source(source)]
    with (
        mock.patch.object(portions, "PORTION_BYTES", portion_bytes),
        mock.patch.object(delimited, "BLOCK_ROWS", 7),
        pipeline() as p,
    ):
        records = p | source | beam.Map(lambda record: (record.origin, record))
        assert_that(records, equal_to(expected))
