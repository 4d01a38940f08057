"""A lock on a folder in Cloud Storage.

No kernel frees it when its holder is killed, so the holder keeps renewing it and otherwise it
lapses. Every write names the generation that it replaces, so of two rivals only one succeeds.
"""

import contextlib
import threading
import uuid
from datetime import UTC, datetime, timedelta

from google.api_core.exceptions import PreconditionFailed
from google.cloud.storage import Blob

from molecules.errors import MoleculesError
from molecules.storage import buckets

LAPSES_AFTER = timedelta(seconds=60)
_SECONDS_BETWEEN_RENEWALS = 10


class Lease:
    def __init__(self, url: str) -> None:
        self._url, self._owner = url, {"owner": uuid.uuid4().hex}
        self._released, self._writing = threading.Event(), threading.Lock()

    def acquire(self) -> bool:
        current = self._current()
        # A lock without an owner was merely copied from a disk, along with its folder.
        if current and current.metadata and datetime.now(UTC) - current.updated < LAPSES_AFTER:
            return False
        if is_ours := self._replace(current):
            threading.Thread(target=self._keep_renewing, daemon=True).start()
        return is_ours

    def renew(self) -> bool:
        """False if another run has taken over, as it may while this machine sleeps."""
        with self._writing:
            current = self._current()
            return self._is_ours(current) and self._replace(current)

    def release(self) -> None:
        self._released.set()
        with self._writing, buckets.using(self._url) as blob:
            if (current := self._current()) and self._is_ours(current):
                blob.delete(if_generation_match=current.generation)

    def _keep_renewing(self) -> None:
        while not self._released.wait(_SECONDS_BETWEEN_RENEWALS):
            with contextlib.suppress(OSError, MoleculesError):  # The network may come back.
                self.renew()

    def _current(self) -> Blob | None:
        with buckets.using(self._url) as blob:
            return blob.bucket.get_blob(blob.name)

    def _is_ours(self, current: Blob | None) -> bool:
        return current is not None and current.metadata == self._owner

    def _replace(self, current: Blob | None) -> bool:
        with buckets.using(self._url) as blob:
            blob.metadata = self._owner
            try:
                blob.upload_from_string(
                    "", if_generation_match=current.generation if current else 0
                )
            except PreconditionFailed:  # A rival was first, or our own request was sent twice.
                return self._is_ours(self._current())
        return True
