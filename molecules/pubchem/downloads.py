"""Lists and fetches files over HTTP(S) and FTP."""

import ftplib
import hashlib
import os
import re
import uuid
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import urlsplit

import aiohttp
import fsspec
import tenacity

from molecules import progress
from molecules.errors import MoleculesError

Result = TypeVar("Result")

_TIMEOUT_SECONDS = 60
_NETWORK_ERRORS: tuple[type[Exception], ...] = (
    *ftplib.all_errors,
    aiohttp.ClientError,
    fsspec.FSTimeoutError,
)


class _IncompleteError(OSError):
    pass


def shown(url: str) -> str:
    """A URL without its password or query, which may hold a secret."""
    return re.sub(r"(?<=//)[^/]*@|\?.*", "", url)


def _is_final(error: BaseException) -> bool:
    """Whether the server has said no, so that asking again is of no use."""
    if isinstance(error, aiohttp.ClientResponseError):
        return error.status < 500 and error.status not in (408, 429)
    return isinstance(error, FileNotFoundError | ftplib.error_perm)


def _retrying(request: Callable[..., Result]) -> Callable[..., Result]:
    retry = tenacity.Retrying(
        retry=tenacity.retry_if_exception(
            lambda e: isinstance(e, _NETWORK_ERRORS) and not _is_final(e)
        ),
        stop=tenacity.stop_after_attempt(5),
        wait=tenacity.wait_exponential(multiplier=0.5),
        reraise=True,
    )

    def attempt(url: str, *args: object) -> Result:
        try:
            return retry(request, url, *args)
        except _NETWORK_ERRORS as error:
            why = (
                "it is not there"
                if isinstance(error, FileNotFoundError)
                else str(error) or repr(error)
            )
            raise MoleculesError(f"could not fetch {shown(url)}: {shown(why)}") from None

    return attempt


def _connect(url: str) -> tuple[Any, str]:
    """A connection of its own, since threads cannot share one to an FTP server."""
    if url.startswith("ftp"):
        return fsspec.url_to_fs(url, timeout=_TIMEOUT_SECONDS, skip_instance_cache=True)
    timeout = aiohttp.ClientTimeout(sock_connect=_TIMEOUT_SECONDS, sock_read=_TIMEOUT_SECONDS)
    return fsspec.url_to_fs(url, client_kwargs={"timeout": timeout, "trust_env": True})


@_retrying
def list_folder(url: str) -> list[str]:
    filesystem, path = _connect(url)
    return [url + os.path.basename(entry) for entry in filesystem.ls(path, detail=False)]


@_retrying
def published_md5(url: str) -> str | None:
    if urlsplit(url).query:
        return None
    filesystem, path = _connect(url)
    try:
        text = filesystem.cat_file(f"{path}.md5")
    except _NETWORK_ERRORS as error:
        if not _is_final(error):
            raise
        return None
    found = re.match(rb"\s*(?:MD5.*= )?([0-9a-fA-F]{32})\b", text)
    return found[1].decode().lower() if found else None


@_retrying
def version_of(url: str) -> str:
    """Text that changes when the file does; new each time, if the server gives nothing to go by."""
    filesystem, path = _connect(url)
    try:
        info = filesystem.info(path)
    except FileNotFoundError:  # fsspec's word for any failure. The download will say which.
        info = {}
    marks = [info.get(key) for key in ("size", "modify", "ETag", "Last-Modified")]
    return repr(marks) if any(marks) else uuid.uuid4().hex


@_retrying
def download(url: str, destination: str, md5: str | None) -> None:
    filesystem, path = _connect(url)
    watcher = _Watcher()
    filesystem.get_file(path, destination, callback=watcher)
    if watcher.size and os.path.getsize(destination) < watcher.size:
        raise _IncompleteError("the download was cut short")
    with open(destination, "rb") as file:
        if md5 and hashlib.file_digest(file, "md5").hexdigest() != md5:
            raise _IncompleteError("it does not match its .md5 checksum")


class _Watcher(fsspec.Callback):
    def relative_update(self, inc: int = 1) -> None:
        progress.advance(inc)
