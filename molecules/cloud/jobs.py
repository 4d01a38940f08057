"""What the user is told about a job that runs, and costs money, elsewhere."""

import contextlib
import logging
from collections.abc import Iterator
from dataclasses import dataclass

from molecules.errors import MoleculesError

log = logging.getLogger(__name__)


class JobFailedError(MoleculesError):
    pass


@dataclass(frozen=True)
class Job:
    title: str
    page: str
    cancel: str

    @contextlib.contextmanager
    def watched(self) -> Iterator[None]:
        """If the watch ends before the job, by Ctrl-C or a lost network, say how to stop it."""
        try:
            log.info("%s: %s", self.title, self.page)
            yield
        except BaseException as error:
            if not isinstance(error, JobFailedError):
                log.warning("%s is still running. To cancel it: %s", self.title, self.cancel)
            raise

    def failure(self, state: str, cause: str) -> JobFailedError:
        summary = ": ".join(filter(None, [f"{self.title} ended as {state}", cause]))
        return JobFailedError(f"{summary}\nIts logs: {self.page}")
