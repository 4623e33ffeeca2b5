"""Waits for native tasks, and passes the library's log on.

The library's threads never call into Python. Nor does a thread wait for their log: a child that is
forked without Python's hooks would hang if that thread wanted the GIL. So callers pass it on.
"""

import itertools
import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from . import _native

LEVELS = {"ERROR": logging.ERROR, "WARN": logging.WARNING, "INFO": logging.INFO}

#: By the count of forks, since a child has none of its parent's.
_wake_threads: dict[int, threading.Thread] = {}
_wakers: dict[int, Callable[[], object]] = {}
_waiters = itertools.count()


def result_of(task: _native.Task) -> Any:
    try:
        return task.wait()
    finally:
        task.give_up()
        _log_records()


async def result_of_async(task: _native.Task) -> Any:
    # It takes longer to import than all of this package, and many programs never need it.
    import asyncio

    loop, woken, waiter = asyncio.get_running_loop(), asyncio.Event(), next(_waiters)
    _wakers[waiter] = lambda: loop.call_soon_threadsafe(woken.set)
    try:
        while (output := task.poll(waiter)) is None:
            _start_waking()
            await woken.wait()
            woken.clear()
        return output
    finally:
        del _wakers[waiter]
        task.give_up()
        _log_records()


def _start_waking() -> None:
    if _native.forks() not in _wake_threads:
        thread = threading.Thread(target=_wake, name="snowmint_wake", daemon=True)
        if _wake_threads.setdefault(_native.forks(), thread) is thread:
            thread.start()


def _wake() -> None:
    while (waiter := _native.next_wake_up()) is not None:
        # The waiter may have gone, and its loop with it.
        with suppress(KeyError, RuntimeError):
            _wakers[waiter]()


def _log_records() -> None:
    for level, text, age in _native.take_records():
        late = f" ({age:.0f} s ago)" if age >= 2 else ""
        logging.getLogger("snowmint").log(LEVELS[level], "%s%s", text, late)
