"""Beam's in-process runner on several cores.

The kernels and TensorFlow release the GIL, so threads are enough. Beam's own parallel modes take
seconds to start, and open ports on every network interface.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from types import SimpleNamespace
from typing import Any
from unittest import mock

from apache_beam.runners.portability.fn_api_runner import fn_runner

_this_thread = threading.local()


class ThreadedRunner(fn_runner.FnApiRunner):
    """Left alone, Beam's threads would work on after a failure or Ctrl-C."""

    def run_stages(self, *arguments: Any) -> Any:
        pools = SimpleNamespace(shared_unbounded_instance=lambda: _Crew(self._num_workers))
        with mock.patch.object(fn_runner, "thread_pool_executor", pools):
            return super().run_stages(*arguments)


def stop_if_failed() -> None:
    """Call this between batches. It raises whatever has stopped another thread of the run."""
    if failures := getattr(_this_thread, "failures", None):
        raise failures[0]


class _Crew(ThreadPoolExecutor):
    def __init__(self, size: int) -> None:
        self._failures: list[BaseException] = []
        super().__init__(size, "worker", setattr, (_this_thread, "failures", self._failures))

    def submit(self, function: Callable, /, *arguments: Any, **named: Any) -> Future:
        future = super().submit(function, *arguments, **named)
        future.add_done_callback(self._note_failure)
        return future

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        if error:  # Such as Ctrl-C, which only the main thread hears.
            self._failures.append(error)
        self.shutdown()

    def _note_failure(self, done: Future) -> None:
        if not done.cancelled() and (error := done.exception()):
            self._failures.append(error)
