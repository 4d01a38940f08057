"""What the commands tell the user."""

import contextlib
import faulthandler
import logging
import os
import sys
import time
import warnings
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from molecules.accounting import Tally


def set_up_logging(verbose: bool) -> None:
    """Show our own warnings, and what TensorFlow and Beam have to say only if asked."""
    ours = logging.getLogger("molecules")
    if verbose:
        logging.basicConfig(level=logging.INFO)
        ours.setLevel(logging.DEBUG)
        return
    warnings.simplefilter("ignore")
    _mute_native_libraries()
    logging.getLogger().addHandler(logging.NullHandler())
    logging.getLogger("tensorflow").disabled = True
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(logging.Formatter("  %(message)s"))
    ours.addHandler(handler)
    ours.setLevel(logging.INFO)


def _mute_native_libraries() -> None:
    """TensorFlow writes to descriptor 2 before it reads any setting, so Python gets another."""
    sys.stderr = os.fdopen(os.dup(2), "w", buffering=1, errors="backslashreplace")
    faulthandler.enable(sys.stderr)
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)


def say(text: str) -> None:
    print(f"  {text}", flush=True)


@contextlib.contextmanager
def step(title: str) -> Iterator[None]:
    print(title, flush=True)
    started = time.monotonic()
    yield
    say(f"Done in {time.monotonic() - started:.1f} s.")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def say_tally(tally: "Tally", outcome: str = "written", rejections_in: str | None = None) -> None:
    say(f"{tally.read:,} read = {tally.written:,} {outcome} + {tally.rejected:,} rejected")
    for reason, records in tally.commonest_reasons():
        say(f"{records:>9,}  {reason}")
    if tally.rejected and rejections_in:
        say(f"Rejections: {rejections_in}/rejected*")


def say_figures(figures: Mapping[str, Mapping[str, Any]]) -> None:
    """Each label's scores beside those of the baselines."""
    for label, rows in figures.items():
        say(f"{label}, on {count(rows['model']['molecules'], 'molecule')}:")
        for name, scores in rows.items():
            if isinstance(scores, float):
                say(f"  {name:<18} {scores:.1%}")
            elif scores["molecules"]:
                shown = (
                    f"{key} {value:<8.4g}" for key, value in scores.items() if key != "molecules"
                )
                share = f" ({scores['molecules']:,})" if name.endswith("domain") else ""
                say(f"  {name:<18} {' '.join(shown)}{share}".rstrip())
