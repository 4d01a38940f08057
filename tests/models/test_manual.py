import pandas as pd
from rdkit import Chem
from rdkit.Chem import Crippen

import molecules
from tests.models.support import conformers
from tests.support import ENERGY, sample_records, write
from tests.test_docs import follow


def test_the_commands_of_the_models_page(tmp_path):
    write(tmp_path / "conformers.sdf", "".join(sample_records(80)).replace(ENERGY, "energy"))
    mols = list(map(Chem.RemoveHs, conformers(80)))
    assays = pd.DataFrame(
        {"smiles": map(Chem.MolToSmiles, mols), "logP": map(Crippen.MolLogP, mols)}
    )
    assays = assays.assign(logS=-assays["logP"][::2], active=assays["logP"] > 2)
    assays.to_csv(tmp_path / "assays.csv", index=False)
    follow("docs/models.md", tmp_path)
    models = [molecules.load(tmp_path / name).manifest for name in ("energy", "panel", "active")]
    assert [(model.features.name, len(model.labels), model.task) for model in models] == [
        ("geometry", 1, "regression"),
        ("graph", 2, "regression"),
        ("graph", 1, "classification"),
    ]
