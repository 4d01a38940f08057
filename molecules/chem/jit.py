"""The decorator that compiles a kernel, once per machine."""

import functools
import hashlib
import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

import numba
import platformdirs
from numba.core import event

from molecules.errors import MoleculesError

Function = TypeVar("Function", bound=Callable)

log = logging.getLogger(__name__)


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the machine code in the user's cache."""
    usual = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = _cache_dir(function.__module__.split(".")[1])
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
    finally:
        numba.config.CACHE_DIR = usual


@functools.cache
def _cache_dir(package: str) -> str:
    # numba notices a change to a kernel's own file, but not to the kernels and tables it uses.
    digest = hashlib.sha256(str(numba.config.BOUNDSCHECK).encode())
    for source in sorted((Path(__file__).parents[1] / package).rglob("*.py")):
        digest.update(source.read_bytes())
    folder = platformdirs.user_cache_path("molecules") / "kernels" / digest.hexdigest()[:16]
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as error:
        raise MoleculesError(f"no place for compiled code ({error}); set XDG_CACHE_HOME") from None
    return str(folder)


class _ExplainTheWait(event.Listener):
    has_explained = False

    def on_start(self, started: event.Event) -> None:
        is_ours = started.data["dispatcher"].__module__.startswith("molecules.")
        if is_ours and not self.has_explained:
            self.has_explained = True
            log.info("Compiling for this machine. Later runs start faster.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _ExplainTheWait())
