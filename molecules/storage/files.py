"""Files by local path or gs:// URL. Only `match` takes a name for a pattern."""

import contextlib
import fnmatch
import glob
import mimetypes
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import BinaryIO


def is_url(path: str) -> bool:
    return "://" in path


def absolute(path: str | os.PathLike[str]) -> str:
    """One spelling for each place, which also holds in a process with another directory."""
    path = os.fspath(path)
    return path.rstrip("/") if is_url(path) else os.path.abspath(os.path.expanduser(path))


def same_place(first: str, second: str) -> bool:
    if is_url(first) or is_url(second):
        return absolute(first) == absolute(second)
    return os.path.realpath(first) == os.path.realpath(second)


def is_file(path: str) -> bool:
    return _buckets().exists(path) if is_url(path) else os.path.isfile(path)


def size(path: str) -> int:
    return _buckets().describe(path).size if is_url(path) else os.path.getsize(path)


def modified(path: str) -> float:
    return _buckets().describe(path).updated.timestamp() if is_url(path) else os.path.getmtime(path)


def children(folder: str) -> list[str]:
    """The files and folders directly in `folder`, which need not exist."""
    if is_url(folder):
        found = _buckets().beginning_with(f"{folder}/", one_level=True)
        names = {path.removeprefix(folder).strip("/") for path in found} - {""}
    else:
        names = set(os.listdir(folder)) if os.path.isdir(folder) else set()
    return [f"{folder}/{name}" for name in sorted(names)]


def walk(folder: str) -> list[str]:
    """Every file below `folder`."""
    if is_url(folder):
        return [path for path in _buckets().beginning_with(f"{folder}/") if not path.endswith("/")]
    return sorted(str(path) for path in Path(folder).rglob("*") if path.is_file())


def match(pattern: str) -> list[str]:
    """The paths that a glob matches. Leading folders that exist are taken literally."""
    if is_url(pattern):
        return _match_objects(pattern)
    root = next(folder for folder in Path(pattern).parents if folder.is_dir())
    names = glob.glob(os.path.relpath(pattern, root), root_dir=root, recursive=True)
    return sorted(str(root / name) for name in names)


def open_file(path: str) -> BinaryIO:
    if is_url(path):
        return _buckets().open_object(path)
    return open(path, "rb")


def create(path: str) -> BinaryIO:
    if is_url(path):
        return _buckets().create(path)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    return open(path, "wb")


def read(path: str) -> bytes:
    with open_file(path) as file:
        return file.read()


def write(path: str, content: bytes) -> None:
    """Write a file that is either whole or absent, as an object in a bucket always is."""
    if is_url(path):  # With its type, a browser shows the report.
        _buckets().write(path, content, mimetypes.guess_type(path)[0] or "application/octet-stream")
    else:
        with create(draft := f"{path}.partial") as file:
            file.write(content)
        os.replace(draft, path)


def move(source: str, destination: str) -> None:
    """Move one file, replacing any at the destination."""
    if is_url(source):
        _buckets().move(source, destination)
    else:
        os.makedirs(os.path.dirname(destination), exist_ok=True)
        os.replace(source, destination)


def delete(path: str) -> None:
    """Delete one file, if it is there."""
    if is_url(path):
        _buckets().delete(path)
    elif os.path.isfile(path):
        os.remove(path)


def delete_folder(folder: str) -> None:
    if is_url(folder):
        for path in _buckets().beginning_with(f"{folder}/"):
            _buckets().delete(path)
    elif os.path.isdir(folder):
        shutil.rmtree(folder)


@contextlib.contextmanager
def plainly_named(folder: str) -> Iterator[str]:
    """Another way to `folder`, for TensorFlow, which takes a checkpoint's path for a pattern."""
    if is_url(folder) or folder == glob.escape(folder):
        yield folder
        return
    with tempfile.TemporaryDirectory() as temporary:
        os.makedirs(folder, exist_ok=True)
        os.symlink(folder, f"{temporary}/folder")
        yield f"{temporary}/folder"


def _match_objects(pattern: str) -> list[str]:
    """As on a disk, only `**` reaches across a slash."""
    return [
        path
        for path in _buckets().beginning_with(re.split(r"[*?[]", pattern)[0])
        if fnmatch.fnmatchcase(path, pattern.replace("**/", "*")) and not path.endswith("/")
        if "**" in pattern or path.count("/") == pattern.count("/")
    ]


def _buckets() -> ModuleType:
    from molecules.storage import buckets  # Google's client takes a while to import.

    return buckets
