"""Training on tables whose labels RDKit computes, so that the right answers are known."""

import shutil

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from rdkit.Chem import Crippen, rdMolDescriptors
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import molecules
from molecules.trainer.gaussian import batches, fit, head, vocabulary
from tests.models.support import RESULTS, conformers, sample_split, train_on
from tests.support import ENERGY, in_process, write


@pytest.fixture(scope="module")
def table():
    mols = list(map(Chem.RemoveHs, conformers(900)))
    frame = pd.DataFrame(
        {"smiles": map(Chem.MolToSmiles, mols), "logP": map(Crippen.MolLogP, mols)}
    )
    frame["area"] = list(map(rdMolDescriptors.CalcTPSA, mols))
    return frame.sample(frac=1, random_state=0, ignore_index=True)


@pytest.fixture
def retrained(work_of, tmp_path):
    """`retrained(*flags)` trains again on a copy of the shared dataset."""
    work = shutil.copytree(work_of("graph"), tmp_path / "work")

    def train(*flags):
        in_process("train", "--work-dir", work, *flags)
        return molecules.load(work)

    train.work = work
    return train


def results(model):
    return model.predict(conformers(300))[RESULTS].to_numpy()


def error(work, unseen, label):
    predicted = molecules.load(work).predict(unseen["smiles"])[f"{label}_predicted"]
    return np.abs(predicted.to_numpy() - unseen[label]).mean()


def test_the_seed_alone_decides_the_model(graph, retrained):
    np.testing.assert_array_equal(results(retrained("--seed", 0)), results(graph))
    assert not np.allclose(results(retrained("--seed", 1)), results(graph))


def test_training_stops_at_the_step_asked_for_and_logs_each(retrained):
    curves = retrained("--train-max-steps", 3).manifest.training["curves"]
    assert [step for step, _ in curves["validation"]] == [1, 2, 3]
    events = EventAccumulator(str(retrained.work / "model/validation")).Reload().Tensors("loss")
    assert [event.step for event in events] == [1, 2, 3]


def test_the_batch_size_bounds_memory_and_leaves_the_model_alone(graph, retrained, monkeypatch):
    sizes, read = set(), batches.Spool.__iter__
    monkeypatch.setattr(
        batches.Spool, "__iter__", lambda spool: (sizes.add(it.size) or it for it in read(spool))
    )
    np.testing.assert_allclose(results(retrained("--batch-size", 100)), results(graph), atol=0.05)
    assert 100 in sizes


def test_data_beyond_the_sample_and_the_vocabulary_still_teaches(graph, retrained, monkeypatch):
    """The limits that a large dataset meets, lowered to meet a small one."""
    monkeypatch.setattr(fit, "BATCH_SIZE", 128)
    monkeypatch.setattr(head, "PRIOR_SAMPLE", 100)
    monkeypatch.setattr(head, "ENOUGH_HELD_OUT", 90)
    monkeypatch.setattr(vocabulary, "MOST_TERMS", 3000)
    limited, whole = (m.manifest.training["evaluation"][ENERGY] for m in (retrained(), graph))
    assert limited["model"]["MAE"] < 1.5 * whole["model"]["MAE"]


def test_labels_with_gaps_and_outliers_are_each_learned(table, tmp_path):
    known, unseen = table[:400].copy(), table[400:]
    known.loc[::3, "logP"] = None
    known.loc[80:, "area"] = None
    known.loc[[4, 5], "logP"] = 40, -30
    train_on(known, tmp_path, "--label", "logP", "area")
    assert error(tmp_path, unseen, "logP") < 0.2 * unseen["logP"].std()
    assert error(tmp_path, unseen, "area") < 0.25 * unseen["area"].std()


def test_a_total_energy_is_learned_as_well_as_its_small_part(geometry, tmp_path):
    """Each atom adds up to a million kcal/mol, as in DFT."""

    def with_total(record):
        atoms = Chem.MolFromMolBlock(record, removeHs=False).GetAtoms()
        small_part = float(record.split(f"<{ENERGY}>")[1].split()[0])
        total = small_part - sum(320 * atom.GetAtomicNum() ** 2.4 for atom in atoms)
        return record.replace("$$$$", f"> <total>\n{total}\n\n$$$$")

    known, unseen = sample_split()
    source = write(tmp_path / "known.sdf", map(with_total, known))
    flags = "--data-sources", source, "--features", "geometry", "--label", "total"
    in_process("run", "--work-dir", tmp_path, *flags)
    source = write(tmp_path / "unseen.sdf", map(with_total, unseen[:300]))
    errors = [
        (frame[f"{label}_predicted"] - frame[label].astype(float)).abs().median()
        for model, label in [(molecules.load(tmp_path), "total"), (geometry, ENERGY)]
        for frame in [model.predict(source)]
    ]
    assert errors[0] < 1.3 * errors[1]


def test_classification_gives_calibrated_probabilities_of_a_rare_class(table, tmp_path):
    chances = 1 / (1 + np.exp(-2 * (table["logP"] - 4.5)))
    labelled = table.assign(active=(np.random.default_rng(0).random(len(table)) < chances) * 1)
    train_on(labelled[:600], tmp_path, "--label", "active", "--task", "classification")
    frame = molecules.load(tmp_path).predict(table["smiles"][600:])
    predicted = frame["active_predicted"].to_numpy()
    assert "active_low" not in frame and frame["in_domain"].mean() > 0.8
    assert ((predicted > 0) & (predicted < 1)).all()
    assert np.abs(predicted - chances[600:]).mean() < 0.09
    assert predicted.mean() == pytest.approx(chances[600:].mean(), abs=0.03)


def test_copies_of_noise_do_not_pass_for_knowledge(table, tmp_path):
    """Were copies on both sides of a fold, the intervals would shrink to nothing."""
    noise = table[:200].assign(noise=np.random.default_rng(0).normal(size=200))
    train_on(pd.concat([noise] * 4), tmp_path, "--label", "noise", "--split", "scaffold")
    frame = molecules.load(tmp_path).predict(table["smiles"][200:])
    assert 2.8 < (frame["noise_high"] - frame["noise_low"]).median() < 4.2
    assert frame["noise_predicted"].std() < 0.4


def test_a_handful_of_molecules_is_enough_to_train(table, tmp_path):
    train_on(table[:32], tmp_path, "--label", "logP")
    assert error(tmp_path, table[32:], "logP") < 0.5 * table["logP"].std()
