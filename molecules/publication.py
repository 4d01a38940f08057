"""Publishes a step's output all or nothing.

A step writes to a staging folder. To commit, it records in a journal what is to be moved and
deleted, then does so. Whoever next locks the folder finishes a commit that was cut short. A ledger
lists what each step published, and no other file is ever replaced or deleted.
"""

import contextlib
import json
import os
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import filelock

from molecules import storage
from molecules.errors import MoleculesError

BOOKKEEPING = ".molecules"
_STAGING = "staging-"


@dataclass(frozen=True)
class Publication:
    folder: str
    step: str
    staging: str

    def published(self) -> list[str]:
        """What this step last published, relative to the folder."""
        ledger = _ledger(self.folder, self.step)
        return json.loads(storage.read(ledger)) if storage.is_file(ledger) else []

    def staged_below(self, name: str) -> dict[str, str]:
        """The files in a folder of the staging area, each under the same name in the target."""
        paths = storage.walk(f"{self.staging}/{name}")
        return {path.removeprefix(f"{self.staging}/"): path for path in paths}

    def commit(self, files: Mapping[str, str]) -> None:
        """Replace this step's output with `files`, which maps each name to where it is now."""
        published = set(self.published())
        for name in files.keys() - published:
            if storage.is_file(f"{self.folder}/{name}"):
                raise MoleculesError(
                    f"{self.folder}/{name} is in the way, and this step did not write it; "
                    "move it, or choose another folder"
                )
        journal = {
            "step": self.step,
            "stale": sorted(published - files.keys()),
            "files": {name: path.removeprefix(f"{self.folder}/") for name, path in files.items()},
        }
        storage.write(_journal(self.folder), json.dumps(journal).encode())
        _finish_commit(self.folder)


@contextlib.contextmanager
def publishing(folder: str, step: str) -> Iterator[Publication]:
    """Lock `folder` and stage in it. Whatever is not committed is removed."""
    with locked(folder):
        try:
            yield Publication(folder, step, f"{folder}/{BOOKKEEPING}/{_STAGING}{uuid.uuid4().hex}")
        finally:
            _tidy(folder)


@contextlib.contextmanager
def locked(folder: str) -> Iterator[None]:
    """Keep other runs out of `folder`, and clear up after one that was killed."""
    with _lock(folder):
        _tidy(folder)
        yield


def _lock(folder: str) -> contextlib.AbstractContextManager:
    if storage.is_url(folder):
        return contextlib.nullcontext()
    os.makedirs(f"{folder}/{BOOKKEEPING}", exist_ok=True)
    try:
        return filelock.FileLock(f"{folder}/{BOOKKEEPING}/lock", is_singleton=True).acquire(0)
    except filelock.Timeout:
        raise MoleculesError(
            f"another run is using {folder}; wait for it, or choose another folder"
        ) from None


def _tidy(folder: str) -> None:
    _finish_commit(folder)
    for path in storage.children(f"{folder}/{BOOKKEEPING}"):
        if os.path.basename(path).startswith(_STAGING):
            storage.delete_folder(path)


def _finish_commit(folder: str) -> None:
    if not storage.is_file(_journal(folder)):
        return
    journal = json.loads(storage.read(_journal(folder)))
    for name in journal["stale"]:
        storage.delete(f"{folder}/{name}")
    for name, staged in journal["files"].items():
        if name != staged and storage.is_file(f"{folder}/{staged}"):
            storage.move(f"{folder}/{staged}", f"{folder}/{name}")
    storage.write(_ledger(folder, journal["step"]), json.dumps(list(journal["files"])).encode())
    storage.delete(_journal(folder))


def _journal(folder: str) -> str:
    return f"{folder}/{BOOKKEEPING}/commit.json"


def _ledger(folder: str, step: str) -> str:
    return f"{folder}/{BOOKKEEPING}/{step}.json"
