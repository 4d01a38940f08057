"""From files of molecules to a trained model and predictions."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from molecules.inference.model import Model


def load(model_dir: str | os.PathLike[str], *others: str | os.PathLike[str]) -> "Model":
    """Load an export, or the newest one below `model_dir`, to predict without Beam.

    With further models, each molecule gets a result from each.
    """
    from molecules.inference.model import Model

    return Model({os.fspath(folder): os.fspath(folder) for folder in (model_dir, *others)})
