"""How good one label's predictions are, added up batch by batch in constant memory."""

import math

import numpy as np

_LOGIT_LIMIT, _LOGIT_BINS = 16, 1 << 16


class RegressionScore:
    def __init__(self) -> None:
        self.count = 0
        self._absolute = self._squared = 0.0

    def add(self, true: np.ndarray, predicted: np.ndarray) -> None:
        errors = np.abs(predicted.astype(np.float64) - true)
        self.count += len(errors)
        self._absolute += float(errors.sum())
        self._squared += float((errors**2).sum())

    def figures(self) -> dict[str, float]:
        if not self.count:
            return {}
        return {"MAE": self._absolute / self.count, "RMSE": math.sqrt(self._squared / self.count)}


class ClassificationScore:
    """Keeps a fine histogram of each class's logits, which is all that a ROC curve needs."""

    def __init__(self) -> None:
        self.count = self._right = 0
        self._histograms = np.zeros((2, _LOGIT_BINS + 1), np.int64)

    def add(self, true: np.ndarray, predicted: np.ndarray) -> None:
        self.count += len(true)
        self._right += int(((predicted >= 0.5) == true).sum())
        with np.errstate(divide="ignore"):
            logits = np.log(predicted.astype(np.float64)) - np.log1p(-predicted)
        shares = np.clip(logits / _LOGIT_LIMIT, -1, 1) / 2 + 0.5
        np.add.at(self._histograms, (true.astype(int), (shares * _LOGIT_BINS).astype(int)), 1)

    def roc(self) -> np.ndarray | None:
        """Rows of false and true positive rates, if both classes occur."""
        occupied = self._histograms[:, self._histograms.any(axis=0)][:, ::-1]
        above = np.pad(occupied.cumsum(axis=1), [(0, 0), (1, 0)])
        return (above / above[:, -1:]).T if above[:, -1].all() else None

    def figures(self) -> dict[str, float]:
        roc = self.roc()
        area = {} if roc is None else {"AUC": float(np.trapezoid(roc[:, 1], roc[:, 0]))}
        return area | ({"accuracy": self._right / self.count} if self.count else {})


Score = RegressionScore | ClassificationScore


def new_score(task: str) -> Score:
    return ClassificationScore() if task == "classification" else RegressionScore()
