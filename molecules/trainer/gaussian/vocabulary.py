"""The terms that a model knows, and how many training molecules hold each."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import tensorflow as tf
from scipy import sparse

from molecules.features.structural.terms import FAMILIES
from molecules.trainer.gaussian.batches import FOLDS, Batch

MOST_TERMS = 500_000


class Vocabulary(tf.Module):
    """Numbers the known terms. The first numbers stand for the unknown terms of each family."""

    def __init__(self, keys: np.ndarray) -> None:
        super().__init__()
        numbers = np.arange(FAMILIES, FAMILIES + len(keys))
        self._table = tf.lookup.StaticHashTable(
            tf.lookup.KeyValueTensorInitializer(keys, numbers), default_value=0
        )
        self.families = np.concatenate([np.arange(FAMILIES), keys % FAMILIES])

    def __len__(self) -> int:
        return len(self.families)

    @classmethod
    def of_commonest(cls, batches_of_keys: Iterable[np.ndarray]) -> "Vocabulary":
        counts = pd.Series([], pd.Index([], np.int64), np.int64)
        for keys in batches_of_keys:
            counts = pd.concat([counts, pd.Series(keys).value_counts(sort=False)])
            counts = counts.groupby(level=0, sort=False).sum()
            if len(counts) > 2 * MOST_TERMS:  # The slack gives a newcomer time to recur.
                counts = counts.nlargest(MOST_TERMS)
        return cls(counts.nlargest(MOST_TERMS).index.to_numpy())

    def number(self, keys: tf.Tensor) -> tf.Tensor:
        return tf.maximum(self._table.lookup(keys), tf.bitwise.bitwise_and(keys, FAMILIES - 1))

    def matrix(self, keys: tf.RaggedTensor, amounts: tf.RaggedTensor) -> sparse.csr_array:
        columns, starts = self.number(keys.values).numpy(), keys.row_splits.numpy()
        arrays = amounts.values.numpy(), columns.astype(np.int32), starts.astype(np.int32)
        return sparse.csr_array(arrays, (len(starts) - 1, len(self)))

    def count_support(self, batches: Iterable[Batch]) -> np.ndarray:
        """For each fold, how many of its molecules hold each term."""
        support = np.zeros((FOLDS, len(self)), np.int32)
        for batch in batches:
            folds = np.repeat(batch.folds, np.diff(batch.terms.indptr))
            np.add.at(support.ravel(), folds * len(self) + batch.terms.indices, np.int32(1))
        support[:, :FAMILIES] = 0
        return support
