"""Stores a small dataset and model of each kind, for later releases to be tested against.

Run `python -m tests.stored.make` when a format's version goes up, and keep the earlier folders.
"""

import shutil
import tempfile
from pathlib import Path

from molecules.manifest import FORMAT_VERSION, find_export
from tests.support import molecules, sample_records, write

KINDS = {
    "counts": [],
    "estimator": ["--estimator", "--train-max-steps", 200],
    "graph": ["--features", "graph"],
    "geometry": ["--features", "geometry"],
}
DATASET = ("train-dataset", "eval-dataset", "transform_fn", "transformed_metadata")


def store(kind, source, folder):
    with tempfile.TemporaryDirectory() as work:
        molecules("run", "--work-dir", work, "--data-sources", source, *KINDS[kind])
        shutil.copytree(find_export(work), folder / "model")
        shutil.copy(next(Path(work).glob("predictions/part*")), folder / "predictions.jsonl")
        if kind != "estimator":  # Its dataset is that of counts.
            for name in DATASET:
                shutil.copytree(Path(work, name), folder / "dataset" / name)
            shutil.copy(Path(work, "dataset.json"), folder / "dataset")


if __name__ == "__main__":
    version = Path(__file__).with_name(f"version-{FORMAT_VERSION}")
    smallest = sorted(sample_records(400), key=len)[:36]
    for kind in KINDS:
        store(kind, write(version / "molecules.sdf", smallest), version / kind)
