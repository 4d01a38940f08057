"""Ctrl-C and SIGTERM, which end a program only between pieces of work."""

import signal
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress


def interruptible() -> AbstractContextManager[None]:
    """Makes SIGTERM raise `KeyboardInterrupt`, as Ctrl-C does."""
    return _on_stop_signal(signal.default_int_handler)


@contextmanager
def until_stopped() -> Iterator[None]:
    """Ctrl-C or SIGTERM leaves the block, and the program goes on after it."""
    with suppress(KeyboardInterrupt), interruptible():
        yield


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Holds the first Ctrl-C or SIGTERM until the block ends; a second one does not wait."""
    stopping = False

    def hold(*_: object) -> None:
        nonlocal stopping
        if stopping:
            raise KeyboardInterrupt
        stopping = True

    with _on_stop_signal(hold):
        yield
    if stopping:
        raise KeyboardInterrupt


@contextmanager
def _on_stop_signal(handler: Callable[..., object]) -> Iterator[None]:
    before = {number: signal.signal(number, handler) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)
