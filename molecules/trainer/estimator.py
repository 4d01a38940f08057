"""Trains with `tf.estimator`, which ended with TensorFlow 2.15 and so has its own environment."""

import hashlib
import json
import logging
import os
import subprocess
import sys
from pathlib import Path

import filelock
import platformdirs
import uv

from molecules import storage, workdir
from molecules.errors import MoleculesError
from molecules.trainer.dataset import Dataset
from molecules.trainer.fitting import Settings

SIGNATURES = {"examples": "predict", "columns": "counts:predict"}
BATCH_SIZE, STEPS = 64, 2000
_SCRIPT = Path(__file__).with_name("estimator_job.py")
_REQUIREMENTS = Path(__file__).with_name("estimator-requirements.txt")

log = logging.getLogger(__name__)


def train(dataset: Dataset, settings: Settings, model_dir: str) -> str:
    """Train in `model_dir`, which gets the TensorBoard logs, and return the export's folder."""
    with storage.plainly_named(dataset.work / workdir.TRANSFORM_FN) as transform_dir:
        job = {
            "train_files": dataset.files("train"),
            "eval_files": dataset.files("eval"),
            "transform_dir": transform_dir,
            "model_dir": model_dir,
            "label_keys": dataset.label_keys,
            "task": dataset.manifest.task,
            "batch_size": settings.batch_size or BATCH_SIZE,
            "max_steps": settings.max_steps or STEPS,
            "seed": settings.seed,
        }
        _run("the Estimator failed", _environment(), "-I", _SCRIPT, stdin=json.dumps(job))
    [export_dir] = storage.children(f"{model_dir}/export/final")
    return export_dir


def _environment() -> Path:
    """The Python that has TensorFlow 2.15, installed on first use."""
    version = hashlib.sha256(_REQUIREMENTS.read_bytes()).hexdigest()[:16]
    folder = platformdirs.user_cache_path("molecules", ensure_exists=True) / f"estimator-{version}"
    python, ready = folder / "bin" / "python", folder / "ready"
    with filelock.FileLock(f"{folder}.lock"):
        if not (ready.exists() and python.exists()):
            log.warning("Installing TensorFlow 2.15 for the Estimator in %s, once", folder)
            failure = "could not set up TensorFlow 2.15, which needs Python 3.11"
            wanted = sys.executable if sys.version_info[:2] == (3, 11) else "3.11"
            storage.delete_folder(str(folder))
            _run(failure, uv.find_uv_bin(), "venv", "--no-project", "--python", wanted, folder)
            sync = ["pip", "sync", "--compile-bytecode", "--python", python, _REQUIREMENTS]
            _run(failure, uv.find_uv_bin(), *sync)
            ready.touch()
    return python


def _run(failure: str, *command: object, stdin: str = "") -> None:
    # tf.Transform sets this variable, and TensorFlow 2.15 would then look for a package it lacks.
    environment = {key: value for key, value in os.environ.items() if key != "TF_USE_LEGACY_KERAS"}
    done = subprocess.run(
        list(map(str, command)), input=stdin, env=environment, capture_output=True, text=True
    )
    log.debug("%s", done.stderr)
    if done.returncode:
        raise MoleculesError(f"{failure}: {' '.join(done.stderr.strip().splitlines()[-3:])}")
