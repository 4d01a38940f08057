"""The graph and geometry models: error and trust on the test files, and what they cost."""

import functools
from pathlib import Path

import numpy as np
import pandas as pd
from rdkit import Chem
from scipy import stats

import molecules as library
from benchmarks import harness
from benchmarks.harness import DATA, ENERGY, SCRATCH, molecules, show, show_rate, yardstick

# File name, label, and the RMSE of Chemprop 2.3.1 with its defaults on the same files.
REGRESSIONS = [
    ("esol-{}.csv", "logS", 0.676),
    ("huuskonen-{}.sdf", "SOL", 0.601),
    ("lipophilicity-{}.csv", "logD", 0.539),
]
MOST_MAE = {"graph": 2.3, "geometry": 0.5}
LEAST_SPEED = {"graph": 4, "geometry": 1.5}
LARGE = 200_000


def train(name: str, source: Path, *flags: str) -> tuple[Path, float]:
    """The work directory, and the CPU seconds of the training step."""
    work = SCRATCH / f"accuracy-{name}"
    molecules("extract", "--work-dir", work, "--data-sources", source)
    molecules("preprocess", "--work-dir", work, "--eval-percent", 10, *flags)
    return work, molecules("train", "--work-dir", work)


def tested(work: Path, source: Path, label: str) -> pd.DataFrame:
    frame = library.load(work).predict(source)
    frame = frame[frame["reason"].isna()].rename(columns=lambda it: it.removeprefix(f"{label}_"))
    true = frame[label].astype(float)
    return frame.assign(true=true, error=(frame["predicted"] - true).abs())


def on_labelled_files(pattern: str, label: str, *flags: str) -> pd.DataFrame:
    source, test = (DATA / "labelled" / pattern.format(side) for side in ("train", "test"))
    work, _ = train(label, source, "--label", label, *flags)
    return tested(work, test, label)


def coverage(frame: pd.DataFrame) -> str:
    return f"{frame['true'].between(frame['low'], frame['high']).mean():.1%}"


def small_datasets() -> None:
    ratios = []
    for pattern, label, chemprop in REGRESSIONS:
        frame, name = on_labelled_files(pattern, label), pattern.split("-")[0]
        error = np.sqrt((frame["error"] ** 2).mean())
        ratios.append(error / chemprop)
        beside = f"{ratios[-1]:.2f} x Chemprop's"
        show(f"RMSE on {name}", f"{error:.3f}", beside, "target at most 1.03")
        show(f"Interval coverage on {name}", coverage(frame))
    mean = f"{stats.gmean(ratios):.2f} x Chemprop's"
    show("The geometric mean of the three", "", mean, "target at most 0.92")

    frame = on_labelled_files("bbbp-{}.csv", "penetrates", "--task", "classification")
    negative, positive = (frame["predicted"][frame["true"] == it] for it in (0, 1))
    area = stats.mannwhitneyu(positive, negative).statistic / (len(positive) * len(negative))
    show("AUC on bbbp", f"{area:.3f}", "Chemprop's is 0.924", "target 0.93")


def pubchem(features: str) -> Path:
    work, seconds = train(features, DATA / "pubchem/train", "--features", features)
    frame = tested(work, DATA / "pubchem/test", ENERGY)
    inside = frame["in_domain"].astype(bool)
    worse = frame["error"][~inside].mean() / frame["error"][inside].mean()
    error, target = f"{frame['error'].mean():.3f}", f"target at most {MOST_MAE[features]}"
    show(f"MAE on pubchem/test, {features}", error, "Chemprop's is 3.16", target)
    show(f"Interval coverage, {features}", coverage(frame), target="target 87 to 93%")
    beside = f"{worse:.1f} x the error outside"
    show(f"In domain, {features}", f"{inside.mean():.1%}", beside, "target 90% and 2")
    beside = f"RDKit reads {seconds * yardstick():,.0f}"
    target = "target at most 500,000" if features == "graph" else ""
    show(f"Training, {features}", f"{seconds:.1f} CPU s", beside, target)
    return work


@functools.cache
def smiles_lines() -> list[bytes]:
    mols = (Chem.MolFromMolBlock(record) for record in harness.pubchem_records())
    return [f"{Chem.MolToSmiles(mol)} {row}\n".encode() for row, mol in enumerate(mols) if mol]


def smiles_file(count: int) -> Path:
    return harness.repeated("pubchem.smi", smiles_lines(), count)


def prediction_rate(work: Path, file_of=harness.pubchem_file) -> float:
    def predict(count: int) -> float:
        return molecules("predict", "--work-dir", work, "batch", "--inputs-dir", file_of(count))

    return harness.rate(predict, LARGE)


def main() -> None:
    small_datasets()
    works = {features: pubchem(features) for features in MOST_MAE}
    for features, work in works.items():
        show_rate(f"Batch prediction, {features}", prediction_rate(work), LEAST_SPEED[features])
    from_smiles = prediction_rate(works["graph"], smiles_file)
    show_rate("Batch prediction, graph, from SMILES", from_smiles, at_least=0.7)


if __name__ == "__main__":
    main()
