"""Each input format, output format and interface, on inputs that the code was not tuned to."""

import bz2
import csv
import functools
import gzip
import sys
from collections.abc import Callable
from pathlib import Path

import apache_beam as beam
import pyarrow as pa
import pyarrow.parquet
from rdkit import Chem

import molecules as library
from benchmarks import harness
from benchmarks.harness import DATA, SCRATCH, molecules, pubchem_file, repeated, show, show_rate
from molecules import pubchem
from molecules.pubchem.runner import pipeline

LARGE = 250_000
Input = Callable[[int], Path]  # A file or folder of that many molecules.


@functools.cache
def drug_smiles() -> list[str]:
    with (DATA / "labelled/lipophilicity-train.csv").open() as file:
        return [row["smiles"] for row in csv.DictReader(file)]


def catalogue(name: str, smiles: list[str], v3000: bool = False, newline: str = "\n") -> Input:
    """2D records with implicit hydrogens and a few data items, as vendors send them."""
    records = [
        f"{Chem.MolToMolBlock(Chem.MolFromSmiles(text), forceV3000=v3000)}"
        f"> <ID>\nZ{number:08}\n\n> <Price>\n{number % 90 + 10}\n\n$$$$\n".replace(
            "\n", newline
        ).encode()
        for number, text in enumerate(smiles)
    ]
    return functools.partial(repeated, name, records)


def table(count: int) -> Path:
    rows = [f"Z{number:08},{text}\n".encode() for number, text in enumerate(drug_smiles())]
    return repeated("table.csv", rows, count, header=b"id,smiles\n")


def parquet(count: int) -> Path:
    from pyarrow.csv import read_csv

    pyarrow.parquet.write_table(read_csv(table(count)), path := SCRATCH / f"{count}.parquet")
    return path


def compressed(suffix: str, compress: Callable[[bytes], bytes]) -> Input:
    member = compress(b"".join(harness.pubchem_records()[::19][:1000]))
    return lambda count: repeated(f"pubchem.sdf.{suffix}", [member], count // 1000)


def tiny_files(count: int) -> Path:
    (folder := SCRATCH / f"tiny-{count}").mkdir(exist_ok=True)
    for number, record in enumerate(harness.pubchem_records()[:count]):
        (folder / f"{number}.sdf").write_bytes(record)
    return folder


def half_rejected(count: int) -> Path:
    records = harness.pubchem_records()
    damaged = [
        record.replace(b" C   0", b" R#  0", number % 2) for number, record in enumerate(records)
    ]
    return repeated("rejected.sdf", damaged, count)


def predicting(inputs: Input, *flags: object, features: str = "counts") -> Callable[[int], float]:
    work = harness.trained(features)
    return lambda count: molecules(
        "predict", "--work-dir", work, "batch", "--inputs-dir", inputs(count), *flags
    )


def show_beside(what: str, ours: float, peer: str, theirs: float, target: str = "") -> None:
    show(what, f"{ours:,.0f}/s", f"{ours / theirs:.1f} x {peer}", target)


def inputs() -> None:
    peptides = ["N" + "[C@@H](Cc1ccccc1)C(=O)NCC(=O)N" * size for size in range(15, 25)]
    for what, file, count in (
        ("2D, implicit hydrogens", catalogue("2d.sdf", drug_smiles()), LARGE),
        ("2D, CRLF", catalogue("crlf.sdf", drug_smiles(), newline="\r\n"), LARGE),
        ("2D, CRLF, V3000", catalogue("v3000.sdf", drug_smiles(), True, "\r\n"), LARGE),
        ("peptides of 300 atoms", catalogue("large.sdf", peptides), 50_000),
    ):
        rdkit = harness.rdkit_rate(file(3000), 3000)
        show_beside(
            f"In: {what}", harness.rate(predicting(file), count), "RDKit on it", rdkit, "target 5"
        )
    smiles = drug_smiles()
    rdkit = len(smiles) / harness.own_cpu_seconds(lambda: list(map(Chem.MolFromSmiles, smiles)))
    for what, file in (("CSV", table), ("Parquet", parquet)):
        ours = harness.rate(predicting(file), LARGE)
        show_beside(f"In: SMILES in {what}", ours, "MolFromSmiles", rdkit, "target 0.5")
    for what, file, count in (
        ("gzip", compressed("gz", gzip.compress), LARGE),
        ("zstd", compressed("zst", lambda text: pa.compress(text, "zstd", asbytes=True)), LARGE),
        ("bzip2", compressed("bz2", bz2.compress), 30_000),
        ("a file for each molecule", tiny_files, 15_000),
        ("every other record rejected", half_rejected, 50_000),
    ):
        show_rate(f"In: {what}", harness.rate(predicting(file), count))


def outputs() -> None:
    for name in ("csv", "parquet", "sdf"):
        ours = harness.rate(predicting(pubchem_file, "--output-format", name), 100_000)
        show_rate(f"Out: {name}, with PubChem's 22 data items", ours)
    show_rate(
        "Out: csv, from CSV", harness.rate(predicting(table, "--output-format", "csv"), LARGE)
    )
    show_rate("Out: --top 1000", harness.rate(predicting(pubchem_file, "--top", 1000), LARGE))


def in_a_pipeline(*steps: beam.PTransform) -> Callable[[int], float]:
    def run(count: int) -> None:
        with pipeline() as elements:
            elements |= pubchem.ParseSDF(pubchem_file(count))
            for number, step in enumerate([*steps, beam.Map(len)]):
                elements |= str(number) >> step

    return lambda count: harness.own_cpu_seconds(lambda: run(count))


def libraries() -> None:
    formatted, counted = beam.ParDo(pubchem.FormatMolecule()), beam.ParDo(pubchem.CountAtoms())
    show_rate("Your Map after ParseSDF", harness.rate(in_a_pipeline(), 20_000))
    show_rate("Your Map after FormatMolecule", harness.rate(in_a_pipeline(formatted), 10_000))
    show_rate("Your Map after CountAtoms", harness.rate(in_a_pipeline(formatted, counted), 100_000))
    between = in_a_pipeline(formatted, beam.Map(dict), counted)
    show_rate("Your Map between the two", harness.rate(between, 5000))

    model = library.load(harness.trained("graph"))
    smiles = drug_smiles() * 10
    for what, given in (
        ("SMILES", smiles),
        ("RDKit molecules", list(map(Chem.MolFromSmiles, smiles))),
    ):
        model.predict(given[:10])
        seconds = harness.own_cpu_seconds(functools.partial(model.predict, given))
        show_rate(f"load().predict, graph: {what}", len(given) / seconds)
    alone = harness.own_cpu_seconds(lambda: [model.predict(text) for text in smiles[:200]]) / 200
    show("load().predict, graph: one SMILES", f"{1000 * alone:.1f} CPU ms")
    show_rate(
        "inspect", harness.rate(lambda count: molecules("inspect", pubchem_file(count)), 100_000)
    )


def start_up() -> None:
    imports = harness.cpu_seconds(sys.executable, "-c", "import apache_beam, tensorflow")
    for count in (1, 1000):
        seconds = predicting(pubchem_file, features="graph")(count)
        show(
            f"predict, graph: {count:,} in all",
            f"{seconds:.1f} CPU s",
            f"{seconds / imports:.1f} x Beam's and TF's import",
        )
    show(
        "inspect: one molecule",
        f"{molecules('inspect', pubchem_file(1)):.2f} CPU s",
        target="target about 1",
    )
    show("--help", f"{molecules('predict', 'batch', '--help'):.2f} CPU s", target="target 0.3")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (start_up, inputs, outputs, libraries)}
    for name in sys.argv[1:] or parts:
        parts[name]()
