"""Files by path or URL.

URLs go through Beam's `FileSystems`. Local paths do not, so that `inspect` and `molecules.load`
start without Beam, and so that a name with brackets in it is never taken for a pattern.
"""

import contextlib
import glob
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO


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
    return _beam().exists(path) if is_url(path) else os.path.isfile(path)


def size(path: str) -> int:
    return _beam().metadata(path).size_in_bytes if is_url(path) else os.path.getsize(path)


def modified(path: str) -> float:
    return _beam().last_updated(path) if is_url(path) else os.path.getmtime(path)


def children(folder: str) -> list[str]:
    """The files and folders directly in `folder`, which need not exist."""
    if is_url(folder):
        names = {path[len(folder) + 1 :].split("/")[0] for path in match(f"{folder}/**")} - {""}
    else:
        names = set(os.listdir(folder)) if os.path.isdir(folder) else set()
    return [f"{folder}/{name}" for name in sorted(names)]


def walk(folder: str) -> list[str]:
    """Every file below `folder`."""
    if is_url(folder):
        return [path for path in match(f"{folder}/**") if not path.endswith("/")]
    return sorted(str(path) for path in Path(folder).rglob("*") if path.is_file())


def match(pattern: str) -> list[str]:
    """The paths that a glob matches. Leading folders that exist are taken literally."""
    if is_url(pattern):
        return sorted(found.path for found in _beam().match([pattern])[0].metadata_list)
    root = next(folder for folder in Path(pattern).parents if folder.is_dir())
    names = glob.glob(os.path.relpath(pattern, root), root_dir=root, recursive=True)
    return sorted(str(root / name) for name in names)


def open_file(path: str) -> BinaryIO:
    if is_url(path):
        return _beam().open(path, compression_type="uncompressed")
    return open(path, "rb")


def create(path: str) -> BinaryIO:
    if is_url(path):
        return _beam().create(path, compression_type="uncompressed")
    os.makedirs(os.path.dirname(path), exist_ok=True)
    return open(path, "wb")


def read(path: str) -> bytes:
    with open_file(path) as file:
        return file.read()


def write(path: str, content: bytes) -> None:
    """Write a file that is either whole or absent, as an object in a bucket always is."""
    draft = path if is_url(path) else f"{path}.partial"
    with create(draft) as file:
        file.write(content)
    if draft != path:
        os.replace(draft, path)


def move(source: str, destination: str) -> None:
    """Move one file, replacing any at the destination."""
    if is_url(source):
        _beam().rename([source], [destination])
    else:
        os.makedirs(os.path.dirname(destination), exist_ok=True)
        os.replace(source, destination)


def move_folder(source: str, destination: str, last: str) -> None:
    """Move a folder: at once on a disk, and in a bucket file by file, the one named `last` last."""
    if not is_url(source):
        return move(source, destination)
    for path in sorted(walk(source), key=lambda path: path == f"{source}/{last}"):
        move(path, destination + path.removeprefix(source))
    return None


def delete(path: str) -> None:
    """Delete one file, if it is there."""
    if is_file(path):
        _beam().delete([path]) if is_url(path) else os.remove(path)


def delete_folder(folder: str) -> None:
    if is_url(folder):
        _beam().delete(match(f"{folder}/**"))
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


def _beam() -> Any:
    from apache_beam.io.filesystems import FileSystems

    return FileSystems
