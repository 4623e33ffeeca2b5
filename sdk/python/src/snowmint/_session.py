"""One process's opening of a store. A forked child leaves its parent's alone, and has its own."""

import json
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from . import _native
from ._values import SnowmintError, invalid
from ._waiting import result_of, result_of_async

#: A call that makes an object, such as `{"generator": {"name": "orders"}}`.
Call = str


def call_of(call: str, **arguments: Any) -> Call:
    try:
        return json.dumps({call: arguments})
    except TypeError as cause:
        raise invalid(f"give texts and numbers, as the command takes them: {cause}") from None


class Session:
    def __init__(self) -> None:
        self._mint: Future[_native.Handle] = Future()
        # So that a task which is cancelled cannot cancel it for all.
        self._mint.set_running_or_notify_cancel()
        self._objects: dict[Call, _native.Handle] = {}

    def start(self, opening: str, on_failure: Callable[[], object]) -> None:
        """On a thread, so that all threads and loops that wait share one opening."""

        def open_store() -> None:
            try:
                self._mint.set_result(_native.open(opening).wait())
            except BaseException as refusal:  # noqa: BLE001 - those who wait raise it
                on_failure()
                self._mint.set_exception(refusal)

        try:
            threading.Thread(target=open_store, name="snowmint_open", daemon=True).start()
        except RuntimeError:
            # No thread can start while the interpreter exits.
            open_store()
        self._close_with_worker_process()

    def ask(self, call: Call) -> Any:
        return result_of(self._mint.result().call(call))

    async def ask_async(self, call: Call) -> Any:
        import asyncio

        mint = self._mint.result() if self._mint.done() else await asyncio.wrap_future(self._mint)
        return await result_of_async(mint.call(call))

    def object(self, call: Call) -> _native.Handle:
        return self._objects.get(call) or self._objects.setdefault(call, self.ask(call))

    async def object_async(self, call: Call) -> _native.Handle:
        return self._objects.get(call) or self._objects.setdefault(call, await self.ask_async(call))

    def close(self) -> None:
        """One that is still opening is closed when it has opened, and not waited for."""
        if not self._mint.done():
            self._mint.add_done_callback(lambda _: self.close_quietly())
        elif not self._mint.exception():
            self.ask(call_of("close"))

    def close_quietly(self) -> None:
        """A failure costs no safety: the workers are free again ten seconds later."""
        with suppress(SnowmintError):
            self.close()

    def _close_with_worker_process(self) -> None:
        """Such a process leaves through `os._exit`, which skips `atexit`."""
        for pool in ("multiprocessing", "billiard"):
            process, util = sys.modules.get(f"{pool}.process"), sys.modules.get(f"{pool}.util")
            if process and util and process.current_process().name != "MainProcess":
                util.Finalize(None, self.close_quietly, exitpriority=-1000)
