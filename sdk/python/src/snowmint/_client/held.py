"""The IDs that a generator has in hand, in the order in which they came."""

import time
from collections import deque
from collections.abc import Iterable

MAX_AGE = 1.0


class Held:
    def __init__(self) -> None:
        #: Each with the time after which it is too old.
        self._runs: deque[tuple[range, float]] = deque()
        self.count = 0

    def add(self, runs: Iterable[range], asked_at: float | None) -> None:
        """They take the place of whatever is too old. Only those with `asked_at` age."""
        if not self.is_fresh():
            self._runs.clear()
            self.count = 0
        for run in runs:
            self._runs.append((run, float("inf") if asked_at is None else asked_at + MAX_AGE))
            self.count += len(run)

    def is_fresh(self) -> bool:
        """Whether the next ID is young enough. Old ones stay only while there is nothing better."""
        now = time.monotonic()
        if self._runs and self._runs[-1][1] < now:
            return False
        while self._runs and self._runs[0][1] < now:
            self.count -= len(self._runs.popleft()[0])
        return True

    def take(self, most: int) -> range:
        run, expiry = self._runs.popleft()
        if len(run) > most:
            self._runs.appendleft((run[most:], expiry))
        taken = run[:most]
        self.count -= len(taken)
        return taken
