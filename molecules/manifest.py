"""The versioned JSON files that describe a dataset and a model."""

import os
from dataclasses import dataclass
from typing import Any, TypeVar

import pydantic

from molecules import storage, workdir
from molecules.accounting import Tally
from molecules.errors import MoleculesError

FORMAT_VERSION = 1

Manifest = TypeVar("Manifest", "DatasetManifest", "ModelManifest")


@dataclass(frozen=True)
class FeatureChoice:
    name: str
    version: int
    keep_salts: bool


@dataclass(frozen=True)
class LabelSummary:
    """A label, its key in the TFRecords, and its values on the training side."""

    name: str
    key: str
    count: int
    mean: float
    deviation: float


@dataclass(frozen=True)
class DatasetManifest:
    features: FeatureChoice
    labels: list[LabelSummary]
    task: str
    split: str
    eval_percent: float
    sizes: dict[str, int]  # By side: "train" and "eval".
    shards: dict[str, list[str]]  # By side, relative to the work directory.
    tally: Tally
    extraction: str  # Changes whenever extraction changes data/.
    format_version: int = FORMAT_VERSION


@dataclass(frozen=True)
class ModelManifest:
    features: FeatureChoice
    labels: list[LabelSummary]
    task: str
    # The SavedModel's signature for each way in: "columns", "examples" and perhaps "four_counts".
    signatures: dict[str, str]
    training: dict[str, Any]
    format_version: int = FORMAT_VERSION


def write(path: str, manifest: Manifest) -> None:
    storage.write(path, pydantic.TypeAdapter(type(manifest)).dump_json(manifest, indent=2) + b"\n")


def read(path: str, kind: type[Manifest]) -> Manifest:
    content = storage.read(path)
    try:
        version = pydantic.TypeAdapter(dict).validate_json(content).get("format_version")
        if version != FORMAT_VERSION:
            raise MoleculesError(
                f"{path} has format version {version}, and this release reads {FORMAT_VERSION}; "
                "upgrade molecules"
            )
        return pydantic.TypeAdapter(kind).validate_json(content)
    except pydantic.ValidationError as error:
        raise MoleculesError(f"{path} is damaged: {error.errors()[0]['msg']}") from None


def read_export(model_dir: str | os.PathLike[str]) -> tuple[str, ModelManifest]:
    export_dir = find_export(model_dir)
    return export_dir, read(f"{export_dir}/{workdir.MODEL_MANIFEST}", ModelManifest)


def find_export(model_dir: str | os.PathLike[str]) -> str:
    """`model_dir` if it is an export, or else the newest finished export below it."""
    folder = storage.absolute(model_dir)
    if _is_export(folder):
        return folder
    parts = workdir.EXPORTS.split("/")
    for depth in range(len(parts) + 1):
        exports = filter(_is_export, storage.children("/".join([folder, *parts[depth:]])))
        if newest := max(exports, default=None):
            return newest
    raise MoleculesError(f"no trained model in {folder}; train one, or give --model-dir")


def _is_export(folder: str) -> bool:
    return storage.is_file(f"{folder}/{workdir.MODEL_MANIFEST}")
