"""The walkthrough's four steps, with four counts on PubChem's records."""

import sys

import numpy as np

import molecules as library
from benchmarks import harness
from benchmarks.harness import (
    DATA,
    ENERGY,
    SCRATCH,
    molecules,
    pubchem_file,
    show,
    show_rate,
    yardstick,
)

LARGE, WALKTHROUGH = 250_000, 125_000
IMPORTS = "import apache_beam, tensorflow, tensorflow_transform"


def predict(count: int) -> float:
    work = harness.trained("counts")
    return molecules("predict", "--work-dir", work, "batch", "--inputs-dir", pubchem_file(count))


def preprocess(count: int) -> float:
    work = SCRATCH / f"preprocess-{count}"
    molecules("extract", "--work-dir", work, "--data-sources", pubchem_file(count))
    return molecules("preprocess", "--work-dir", work)


def main() -> None:
    show("The yardstick: RDKit reading PubChem records", f"{yardstick():,.0f}/s")
    show_rate("Batch prediction, counts", harness.rate(predict, LARGE), at_least=10)
    show_rate("Preprocessing, counts", harness.rate(preprocess, LARGE), at_least=4)

    whole = molecules(
        "run", "--work-dir", SCRATCH / "whole", "--data-sources", pubchem_file(WALKTHROUGH)
    )
    ratio = f"{whole * yardstick() / WALKTHROUGH:.2f} x RDKit's read"
    show(
        f"All four steps on {WALKTHROUGH:,}, start-up included",
        f"{whole:.1f} CPU s",
        ratio,
        "target under 1",
    )

    sample = molecules("run", "--work-dir", SCRATCH / "sample")
    ratio = f"{sample / harness.cpu_seconds(sys.executable, '-c', IMPORTS):.1f} x the imports"
    show("All four steps on the sample", f"{sample:.1f} CPU s", ratio, "target at most 4")

    test = library.load(harness.trained("counts")).predict(DATA / "pubchem/test")
    error = np.abs(test[f"{ENERGY}_predicted"] - test[ENERGY].astype(float)).mean()
    show("MAE on pubchem/test, counts", f"{error:.2f}", target="target at most 13.5")


if __name__ == "__main__":
    main()
