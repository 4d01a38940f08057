"""A progress bar that the work can advance without knowing whether anyone is watching."""

import contextlib
import sys
from collections.abc import Iterator

from tqdm import tqdm

_SECONDS_BETWEEN_LOG_LINES = 10
_bars: list[tqdm] = []


@contextlib.contextmanager
def showing(what: str, unit: str, total: int | None = None) -> Iterator[None]:
    interval = 0.2 if sys.stderr.isatty() else _SECONDS_BETWEEN_LOG_LINES
    with tqdm(
        desc=f"  {what}",
        unit=f" {unit}",
        unit_scale=unit == "bytes",
        total=total,
        leave=False,
        delay=interval,
        mininterval=interval,
    ) as bar:
        _bars.append(bar)
        try:
            yield
        finally:
            _bars.pop()


def advance(amount: int) -> None:
    if _bars:
        _bars[-1].update(amount)
