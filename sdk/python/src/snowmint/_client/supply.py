"""The IDs of one namespace, or the texts of one scope: those in hand, and the callers who wait.

One request is out at a time, so batches arrive in order. Of a counter or a serial, a reply goes
only to those who were waiting when it was asked for, which keeps their order strict.
"""

import threading
import time
from collections import deque
from collections.abc import Iterator
from concurrent import futures
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from .._values import SnowmintError, checked_count
from .held import Held
from .servers import Options
from .tries import Tries

#: A batch should last so many seconds, and the next is asked for when half of one is left.
AIM = 0.5
MAX_GROWTH = 8


@dataclass(eq=False)
class Waiter:
    count: int
    got: list[Any] = field(default_factory=list)
    is_in_request: bool = False
    done: "futures.Future[list[Any]]" = field(default_factory=futures.Future)

    def lacks(self) -> int:
        return self.count - len(self.got)


class Supply:
    def __init__(self, options: Options, tries: Tries, path: str, most: int) -> None:
        """`path` ends where its next parameter goes. `most` is what one request may ask for."""
        self._options, self._tries, self._path, self._most = options, tries, path, most
        self._lock = threading.Lock()
        self._held = Held()
        self._waiters: deque[Waiter] = deque()
        self._is_fetching = False
        self._first_in_request: Waiter | None = None
        self._low_water = 0
        #: How many IDs were handed out since the last batch was asked for, and when that was.
        self._taken, self._asked_at = 0, time.monotonic()

    def in_hand(self) -> int | None:
        self._options.check_open()
        with self._lock:
            if self._waiters or not self._held.count or not self._held.is_fresh():
                return None
            self._taken += 1
            id = self._held.take(1)[0]
            if self._held.count < self._low_water:
                self._start_fetching()
            return id

    def take(self, count: int) -> list[Any]:
        with self._waiting(count) as done:
            if not futures.wait([done], self._options.timeout).done:
                raise self._tries.failure()
            return done.result()

    async def take_async(self, count: int) -> list[Any]:
        import asyncio

        with self._waiting(count) as done:
            try:
                return await asyncio.wait_for(asyncio.wrap_future(done), self._options.timeout)
            except asyncio.TimeoutError:
                raise self._tries.failure() from None

    @contextmanager
    def _waiting(self, count: int) -> Iterator["futures.Future[list[Any]]"]:
        self._options.check_open()
        waiter = Waiter(checked_count(count))
        # Only this thread takes it out of the queue, so nobody may cancel it.
        waiter.done.set_running_or_notify_cancel()
        try:
            with self._lock:
                self._waiters.append(waiter)
                if not self._is_fetching:
                    self._tries.forget_old_failures()
                self._serve(self._held.is_fresh() or self._tries.is_cut_off())
                if self._is_wanted():
                    self._start_fetching()
            yield waiter.done
        finally:
            with self._lock:
                if not waiter.done.done() and waiter in self._waiters:
                    self._waiters.remove(waiter)

    def _serve(self, may_use_held: bool) -> None:
        while self._waiters:
            first = self._waiters[0]
            while may_use_held and first.lacks() and self._held.count:
                ids = self._held.take(first.lacks())
                first.got += ids
                self._taken += len(ids)
            if first.lacks():
                return
            self._waiters.popleft().done.set_result(first.got)

    def _is_wanted(self) -> bool:
        is_old = self._low_water > 0 and not self._held.is_fresh()
        return bool(self._waiters) or self._held.count < self._low_water or is_old

    def _start_fetching(self) -> None:
        if not self._is_fetching:
            threading.Thread(target=self._fetch, name="snowmint_client", daemon=True).start()
            self._is_fetching = True

    def _fetch(self) -> None:
        """Asks for as long as someone waits. For IDs to keep in hand, it asks each server once."""
        goes_on = True
        while goes_on:
            try:
                server = self._tries.await_server(time.monotonic() + self._options.timeout)
                if server is not None:
                    self._fetch_from(server)
            except SnowmintError as refusal:
                with self._lock:
                    self._refuse(refusal)
            with self._lock:
                self._serve(self._tries.is_cut_off())
                may_prefetch = not self._tries.have_all_failed()
                goes_on = bool(self._waiters) or (may_prefetch and self._is_wanted())
                self._is_fetching = goes_on

    def _fetch_from(self, server: int) -> None:
        now = time.monotonic()
        with self._lock:
            if not self._is_wanted():
                return
            path = self._path + self._demand(now)
        batch = self._tries.once(server, "GET", path, None, now + self._options.timeout, _read)
        if batch is None:
            return
        kind, runs, texts = batch
        with self._lock:
            if kind in ("snowflake", "segment"):
                self._held.add(runs, now if kind == "snowflake" else None)
                self._low_water = sum(map(len, runs)) // 2
                self._taken, self._asked_at = 0, now
                self._serve(True)
            else:
                values = chain(texts, *runs)
                for waiter in self._waiters:
                    waiter.got += islice(values, waiter.lacks() if waiter.is_in_request else 0)

    def _demand(self, now: float) -> str:
        for waiter in self._waiters:
            waiter.is_in_request = True
        first = self._first_in_request = self._waiters[0] if self._waiters else None
        least = min(first.lacks() if first else 1, self._most)
        count = min(max(least, sum(map(Waiter.lacks, self._waiters))), self._most)
        ahead = self._taken * min(MAX_GROWTH, AIM / max(1e-9, now - self._asked_at))
        return f"least={least}&count={count}&ahead={min(int(ahead), self._most)}"

    def _refuse(self, refusal: SnowmintError) -> None:
        """A refusal of a size is the first caller's alone, who may have left. Others ask again."""
        self._low_water = 0
        is_of_size = refusal.code in ("invalid-input", "exhausted")
        for waiter in list(self._waiters):
            is_refused = waiter is self._first_in_request if is_of_size else waiter.is_in_request
            if is_refused or refusal.code == "closed":
                self._waiters.remove(waiter)
                waiter.done.set_exception(copy(refusal))


def _read(_: int, batch: Any) -> tuple[str, list[range], list[str]]:
    runs = [(int(run["first"]), run["count"], run["step"]) for run in batch["runs"]]
    ranges = [range(first, first + count * step, step) for first, count, step in runs]
    if not all(ranges) or not (ranges or batch["texts"]):
        raise ValueError("the batch is empty")
    return batch["kind"], ranges, list(batch["texts"])
