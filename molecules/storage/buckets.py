"""Objects in Cloud Storage, by their gs:// URLs. A failure is an `OSError`, as on a disk."""

import contextlib
import functools
from collections.abc import Iterator
from typing import BinaryIO

from google.api_core import exceptions
from google.auth.exceptions import GoogleAuthError
from google.cloud.storage import Blob, Bucket, Client

from molecules.errors import MoleculesError

_SCHEME = "gs://"
_CHUNK_BYTES = 4 << 20


@contextlib.contextmanager
def using(url: str) -> Iterator[Blob]:
    """The object at `url`, which need not exist."""
    try:
        bucket, name = _split(url)
        yield bucket.blob(name)
    except GoogleAuthError as error:
        raise no_credentials(error) from error
    except exceptions.NotFound as error:
        raise FileNotFoundError(f"{url}: no such bucket or object") from error
    except exceptions.GoogleAPIError as error:
        raise OSError(f"{url}: {error}") from error


def no_credentials(error: GoogleAuthError) -> MoleculesError:
    return MoleculesError(
        f"no usable Google Cloud credentials ({error}); run: gcloud auth application-default login"
    )


def exists(url: str) -> bool:
    with using(url) as blob:
        return bool(blob.name) and blob.exists()


def describe(url: str) -> Blob:
    with using(url) as blob:
        blob.reload()
        return blob


def beginning_with(prefix: str, one_level: bool = False) -> list[str]:
    """The URLs with this beginning. Those that end in a slash are folders."""
    with using(prefix) as start:
        found = start.bucket.list_blobs(prefix=start.name, delimiter="/" if one_level else None)
        names = [blob.name for blob in found] + list(found.prefixes)
        return sorted(f"{_SCHEME}{start.bucket.name}/{name}" for name in names)


def open_object(url: str) -> BinaryIO:
    return describe(url).open("rb", _CHUNK_BYTES, raw_download=True)


def create(url: str) -> BinaryIO:
    with using(url) as blob:
        return blob.open("wb", _CHUNK_BYTES, ignore_flush=True)


def write(url: str, content: bytes, content_type: str) -> None:
    with using(url) as blob:
        blob.upload_from_string(content, content_type)


def move(source: str, destination: str) -> None:
    """Copy within a bucket, then delete: the destination is whole or as it was."""
    with using(source) as blob:
        blob.bucket.copy_blob(blob, blob.bucket, _split(destination)[1])
    delete(source)


def delete(url: str) -> None:
    with using(url) as blob, contextlib.suppress(exceptions.NotFound):
        blob.delete()


def _split(url: str) -> tuple[Bucket, str]:
    bucket, _, name = url.removeprefix(_SCHEME).partition("/")
    if not url.startswith(_SCHEME) or not (bucket[:1].isalnum() and bucket[-1].isalnum()):
        raise MoleculesError(f"{url} is neither a local path nor of the form gs://BUCKET/PATH")
    return _client().bucket(bucket), name


@functools.cache
def _client() -> Client:
    return Client(project=None)
