"""Where everything lies in a work directory."""

import os
from dataclasses import dataclass

DEFAULT = os.environ.get("MOLECULES_WORK_DIR") or "/tmp/cloudml-samples/molecules"

# Relative to the work directory.
DATA = "data"
DATASET_MANIFEST = "dataset.json"
DATASETS = {"train": "train-dataset", "eval": "eval-dataset"}
TRANSFORM_FN = "transform_fn"
MODEL = "model"
REPORT_NAME = "report.html"
REPORT = f"{MODEL}/{REPORT_NAME}"
EXPORTS = f"{MODEL}/export/final"
PREDICTIONS = "predictions"
EVALUATION = "evaluation"

# Relative to an export.
MODEL_MANIFEST = "manifest.json"


@dataclass(frozen=True)
class WorkDir:
    root: str

    def __truediv__(self, name: str) -> str:
        return f"{self.root}/{name}"
