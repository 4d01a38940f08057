"""Publishes a step's output all or nothing.

A step writes to a staging folder. To commit, it records in a journal what is to be moved and
deleted, then does so. Whoever next locks the folder finishes a commit that was cut short. A ledger
lists what each step published, and no other file is ever replaced or deleted.
"""

import contextlib
import functools
import json
import os
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from molecules import storage
from molecules.errors import MoleculesError
from molecules.storage import locks

BOOKKEEPING = ".molecules"
_STAGING = "staging-"
_PARALLEL_REQUESTS = 8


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
        _for_each(self.folder, _require_free, files.keys() - published)
        self._carry_out(self.step, files, stale=sorted(published - files.keys()))

    def add_folder(self, source: str, destination: str, last: str) -> None:
        """Publish a folder that later runs leave alone.

        A disk renames it at once. In a bucket, the file named `last` marks it as complete.
        """
        if not storage.is_url(source):
            return storage.move(source, destination)
        name = destination.removeprefix(f"{self.folder}/")
        paths = sorted(storage.walk(source), key=lambda path: path == f"{source}/{last}")
        return self._carry_out(None, {name + path.removeprefix(source): path for path in paths}, [])

    def _carry_out(self, step: str | None, files: Mapping[str, str], stale: list[str]) -> None:
        if not locks.is_still_held(_lock(self.folder)):
            raise MoleculesError(f"another run took over {self.folder}, so nothing was published")
        journal = {
            "step": step,
            "stale": stale,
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
            if locks.is_still_held(_lock(folder)):
                _tidy(folder)


@contextlib.contextmanager
def locked(folder: str) -> Iterator[None]:
    """Keep other runs out of `folder`, and clear up after one that was killed."""
    with locks.holding(_lock(folder), folder):
        _tidy(folder)
        yield


def _tidy(folder: str) -> None:
    _finish_commit(folder)
    for path in storage.children(f"{folder}/{BOOKKEEPING}"):
        if os.path.basename(path).startswith(_STAGING):
            storage.delete_folder(path)


def _finish_commit(folder: str) -> None:
    if not storage.is_file(_journal(folder)):
        return
    journal = json.loads(storage.read(_journal(folder)))
    moves = list(journal["files"].items())
    _for_each(folder, _delete, journal["stale"])
    _for_each(folder, _move, moves[:-1])
    _for_each(folder, _move, moves[-1:])  # A manifest appears after all that it describes.
    if journal["step"]:
        storage.write(_ledger(folder, journal["step"]), json.dumps(list(journal["files"])).encode())
    storage.delete(_journal(folder))


def _for_each(folder: str, action: Callable[[str, Any], None], items: Iterable) -> None:
    with ThreadPoolExecutor(_PARALLEL_REQUESTS if storage.is_url(folder) else 1) as pool:
        list(pool.map(functools.partial(action, folder), items))


def _require_free(folder: str, name: str) -> None:
    if storage.is_file(f"{folder}/{name}"):
        raise MoleculesError(
            f"{folder}/{name} is in the way, and this step did not write it; "
            "move it, or choose another folder"
        )


def _delete(folder: str, name: str) -> None:
    storage.delete(f"{folder}/{name}")


def _move(folder: str, move: tuple[str, str]) -> None:
    name, staged = move
    if name != staged and storage.is_file(f"{folder}/{staged}"):
        storage.move(f"{folder}/{staged}", f"{folder}/{name}")


def _lock(folder: str) -> str:
    return f"{folder}/{BOOKKEEPING}/lock"


def _journal(folder: str) -> str:
    return f"{folder}/{BOOKKEEPING}/commit.json"


def _ledger(folder: str, step: str) -> str:
    return f"{folder}/{BOOKKEEPING}/{step}.json"
