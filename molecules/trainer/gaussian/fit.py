"""Training from start to end: read the terms, fit each label, and build the network."""

from collections.abc import Iterator
from contextlib import closing

import numpy as np

from molecules.features import rows
from molecules.features.sets import AMOUNTS, DESCRIPTORS, TERMS
from molecules.trainer.dataset import LABELS, Dataset
from molecules.trainer.fitting import Curves, Fitted, Settings
from molecules.trainer.gaussian.basis import Basis
from molecules.trainer.gaussian.batches import FOLDS, Batch, Spool, draw_sample
from molecules.trainer.gaussian.head import Head, HeadFitter
from molecules.trainer.gaussian.landmarks import Landmarks
from molecules.trainer.gaussian.network import Network
from molecules.trainer.gaussian.novelty import HeldOutNovelty, domain_limits, rarity_table
from molecules.trainer.gaussian.vocabulary import Vocabulary
from molecules.trainer.tensors import Inputs

BATCH_SIZE, MOST_STEPS = 2048, 400
_DOMAIN_SAMPLE = 8192


def fit(dataset: Dataset, settings: Settings) -> Fitted:
    random = np.random.default_rng(settings.seed)
    parts = _read(dataset, settings, [TERMS])
    vocabulary = Vocabulary.of_commonest(part[TERMS].values.numpy() for part in parts)
    with closing(Spool(_batches(dataset, settings, vocabulary, random))) as batches:
        support = vocabulary.count_support(batches)
        sample = draw_sample(batches, _DOMAIN_SAMPLE, random).molecules
        landmarks = Landmarks(sample)
        novelty_of = HeldOutNovelty(vocabulary.families, support, landmarks)
        fitter = HeadFitter(
            batches,
            Basis(vocabulary.families, landmarks),
            novelty_of,
            is_regression=dataset.manifest.task == "regression",
            batch_size=settings.batch_size or BATCH_SIZE,
            max_steps=settings.max_steps or MOST_STEPS,
            random=random,
        )
        heads = [fitter.fit(index, label) for index, label in enumerate(dataset.manifest.labels)]
    table = rarity_table(vocabulary.families, support.sum(axis=0))
    network = Network(vocabulary, landmarks, table, domain_limits(novelty_of(sample)), heads)
    return Fitted(network, _curves(dataset.label_keys, heads))


def _read(dataset: Dataset, settings: Settings, columns: list[str]) -> Iterator[Inputs]:
    for examples in dataset.examples("train").batch(max(settings.batch_size or 0, BATCH_SIZE)):
        yield dataset.parse(examples, columns)


def _batches(
    dataset: Dataset, settings: Settings, vocabulary: Vocabulary, random: np.random.Generator
) -> Iterator[Batch]:
    """Folds follow the split's groups, so held-out molecules are as new as evaluation's are."""
    fold_of_lot = random.permutation(1000 * FOLDS) % FOLDS
    for part in _read(dataset, settings, [TERMS, AMOUNTS, DESCRIPTORS, rows.GROUP]):
        yield Batch(
            vocabulary.matrix(part[TERMS], part[AMOUNTS]),
            part[DESCRIPTORS].numpy(),
            part[LABELS].numpy().astype(np.float64),
            fold_of_lot[(part[rows.GROUP].numpy() >> 32) % len(fold_of_lot)],
        )


def _curves(label_keys: list[str], heads: list[Head]) -> Curves:
    return {
        f"{side} {key}" if len(heads) > 1 else side: list(enumerate(errors, 1))
        for key, head in zip(label_keys, heads, strict=True)
        for side, errors in zip(("training", "validation"), head.errors.T.tolist(), strict=True)
    }
