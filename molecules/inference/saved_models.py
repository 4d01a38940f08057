"""Tells a plain SavedModel, such as the examples' toy models, from a molecule model."""

from molecules import storage, workdir


def is_plain(model_dir: str) -> bool:
    has_manifest = storage.is_file(f"{model_dir}/{workdir.MODEL_MANIFEST}")
    return storage.is_file(f"{model_dir}/saved_model.pb") and not has_manifest
