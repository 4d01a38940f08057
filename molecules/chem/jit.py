"""The decorator that compiles a kernel, once per machine."""

import functools
import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast
from unittest import mock

import numba
import platformdirs

Function = TypeVar("Function", bound=Callable)


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the machine code in the user's cache."""
    with mock.patch.object(
        numba.config, "CACHE_DIR", _cache_dir(Path(inspect.getfile(function)).parent)
    ):
        return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


@functools.cache
def _cache_dir(package: Path) -> str:
    # numba notices a change to a kernel's own file, but not to the kernels and tables it uses.
    digest = hashlib.sha256(str(numba.config.BOUNDSCHECK).encode())
    for source in sorted(package.glob("*.py")):
        digest.update(source.read_bytes())
    return str(platformdirs.user_cache_path("molecules") / "kernels" / digest.hexdigest()[:16])
