"""Keeps a second run out of a folder, on a disk or in a bucket."""

import contextlib
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

import filelock

from molecules import storage
from molecules.errors import MoleculesError

if TYPE_CHECKING:
    from molecules.storage.lease import Lease

_leases: dict[str, "Lease"] = {}


def holding(lock: str, folder: str) -> contextlib.AbstractContextManager:
    """Hold the file `lock`, or say that `folder` is in use. The holder may take it again."""
    busy = f"another run is using {folder}; wait for it, or choose another folder"
    if storage.is_url(lock):
        return contextlib.nullcontext() if lock in _leases else _leasing(lock, busy)
    os.makedirs(os.path.dirname(lock), exist_ok=True)
    try:
        return filelock.FileLock(lock, is_singleton=True).acquire(0)
    except filelock.Timeout:
        raise MoleculesError(busy) from None


def is_still_held(lock: str) -> bool:
    """Only a lock in a bucket can be lost."""
    return not storage.is_url(lock) or _leases[lock].renew()


@contextlib.contextmanager
def _leasing(lock: str, busy: str) -> Iterator[None]:
    from molecules.storage.lease import LAPSES_AFTER, Lease

    if not (lease := Lease(lock)).acquire():
        raise MoleculesError(f"{busy} (a killed run's lock lapses in {LAPSES_AFTER.seconds} s)")
    _leases[lock] = lease
    try:
        yield
    finally:
        _leases.pop(lock).release()
