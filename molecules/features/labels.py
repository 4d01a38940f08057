"""The values to learn, read from data items or columns."""

from dataclasses import dataclass

import numpy as np

from molecules.chem.batch import Block, RecordError
from molecules.chem.numbers import read_number

PUBCHEM_ENERGY = "PUBCHEM_MMFF94_ENERGY"
_TRUTH_VALUES = {"true": "1", "false": "0"}


@dataclass(frozen=True)
class Labels:
    names: tuple[str, ...] = (PUBCHEM_ENERGY,)
    task: str = "regression"

    @property
    def keys(self) -> list[str]:
        """What the labels are called in dicts and TFRecords, where not any name will do."""
        return ["Energy" if n == PUBCHEM_ENERGY else f"Label{i}" for i, n in enumerate(self.names)]

    def read(self, records: Block) -> tuple[np.ndarray, dict[int, str]]:
        """A column for each label with NaN in the gaps, and why a row has no label at all."""
        values = np.full((len(records), len(self.names)), np.nan)
        reasons: dict[int, str] = {}
        for column, name in enumerate(self.names):
            decimal_comma = name in records.decimal_comma_columns
            for row, text in enumerate(records.values(name)):
                try:
                    values[row, column] = self._number(text, decimal_comma)
                except RecordError as error:
                    reasons.setdefault(row, f"label {name.replace(': ', ':')} {error}")
        return values, {row: why for row, why in reasons.items() if np.isnan(values[row]).all()}

    def _number(self, text: str | None, decimal_comma: bool) -> float:
        if not text:
            raise RecordError("is missing" if text is None else "is empty")
        if self.task == "regression":
            return read_number(text, decimal_comma)
        value = read_number(_TRUTH_VALUES.get(text.lower(), text), decimal_comma)
        if value not in (0, 1):
            raise RecordError(f"is neither 0 nor 1: {text!r}")
        return value


NO_LABELS = Labels(())
