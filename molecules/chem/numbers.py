"""Text to a number, only where there is no doubt which."""

import re
from collections.abc import Iterable

import numpy as np

from molecules.chem.batch import RecordError

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_MAY_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", re.ASCII)
_LARGEST = float(np.finfo(np.float32).max)


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def read_number(text: str, decimal_comma: bool = False) -> float:
    """The number that `text` states; `RecordError` completes "label ..." if it states none."""
    plain = text.replace("\N{MINUS SIGN}", "-")
    if _MAY_BE_THOUSANDS.fullmatch(plain) and ("," in plain) != decimal_comma:
        raise RecordError(f"may have a decimal or a thousands separator: {text!r}")
    if decimal_comma:
        plain = plain.replace(",", ".")
    if not is_number(plain):
        raise RecordError(f"{_what_is_wrong(text)}: {text[:40]!r}")
    if abs(value := float(plain)) > _LARGEST:
        raise RecordError(f"is too large: {text[:40]!r}")
    return value


def use_decimal_comma(cells: Iterable[str | None]) -> bool:
    """Whether a column writes 1,5 more often than 1.5. A cell such as 1,500 has no say."""
    texts = (cell.strip().replace("\N{MINUS SIGN}", "-") for cell in cells if cell)
    telling = [
        text
        for text in texts
        if is_number(text.replace(",", ".")) and not _MAY_BE_THOUSANDS.fullmatch(text)
    ]
    return sum("," in text for text in telling) > sum("." in text for text in telling)


def _what_is_wrong(text: str) -> str:
    if "\n" in text:
        return "has conflicting values"
    if text.endswith("(cut off)"):
        return "is cut off"
    return "is only a bound" if text.startswith(tuple("<>≤≥")) else "is not a number"
