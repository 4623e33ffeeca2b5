"""Chooses the server for each try of one kind of request, and remembers how the last ones went."""

import json
import re
import time
from collections.abc import Callable
from copy import copy
from http.client import HTTPException
from typing import Any, TypeVar

from .._values import SnowmintError
from .servers import Reply, Servers

T = TypeVar("T")

PAUSE = 0.1
MEMORY = 1.0
UNREACHABLE = "unreachable"
#: What reading a reply raises if it is not Snowmint's.
MALFORMED = (ValueError, LookupError, TypeError)


class Tries:
    """Threads may share one. A race between them only changes which server is asked."""

    def __init__(self, servers: Servers) -> None:
        self._servers, self._options = servers, servers.options
        self._not_before = [0.0] * len(self._options.urls)
        #: Those that have failed since the last reply of any.
        self._failed: set[int] = set()
        self._failed_at = 0.0
        self._is_rate_limited = False
        self._last_failure: SnowmintError | None = None

    def until_deadline(
        self, method: str, path: str, body: str | None, read: Callable[[int, Any], T]
    ) -> T:
        deadline = time.monotonic() + self._options.timeout
        while (server := self.await_server(deadline)) is not None:
            if (reply := self.once(server, method, path, body, deadline, read)) is not None:
                return reply
        raise self.failure()

    def await_server(self, deadline: float) -> int | None:
        """Waits until a server may be asked, and returns it; or at the deadline, `None`."""
        while (now := time.monotonic()) < deadline:
            self._options.check_open()
            count, preferred = len(self._not_before), self._servers.preferred
            in_turn = [(preferred + step) % count for step in range(count)]
            good = (it for it in in_turn if it not in self._failed and self._not_before[it] <= now)
            server = next(good, min(in_turn, key=self._not_before.__getitem__))
            if self._not_before[server] <= now:
                return server
            time.sleep(min(deadline - now, self._not_before[server] - now, PAUSE))
        return None

    def once(
        self,
        server: int,
        method: str,
        path: str,
        body: str | None,
        deadline: float,
        read: Callable[[int, Any], T],
    ) -> T | None:
        """What `read` makes of a reply's status and JSON, or `None` if another try may succeed."""
        # A frozen server is left soon. Once all have been tried, each has time to say what is wrong.
        limit = self._options.timeout / 5 * (3 if self.have_all_failed() else 1)
        limit = max(0.001, min(limit, deadline - time.monotonic()))
        url = self._options.urls[server].geturl()
        try:
            reply = self._servers.send(server, method, path, body, limit)
            if reply.status // 100 == 2:
                value = read(reply.status, json.loads(reply.body))
                self._note_answer(server)
                return value
        except (OSError, HTTPException, *MALFORMED) as cause:
            self._note_failure(server, SnowmintError(UNREACHABLE, f"{url} failed: {cause}"))
            return None
        refusal = _refusal_in(reply, url)
        if reply.status >= 500 or reply.status in (408, 429) or refusal.code == UNREACHABLE:
            self._note_failure(server, refusal)
            return None
        self._note_answer(server)
        raise refusal

    def forget_old_failures(self) -> None:
        """Forgets failures that are over a second old, since a server may be back by now."""
        if time.monotonic() - self._failed_at > MEMORY:
            self._failed = set()

    def have_all_failed(self) -> bool:
        return len(self._failed) == len(self._not_before)

    def is_cut_off(self) -> bool:
        return self.have_all_failed() and not self._is_rate_limited

    def failure(self) -> SnowmintError:
        """Why a caller whose time is up got nothing."""
        silence = f"no server answered within {self._options.timeout} s"
        return copy(self._last_failure) or SnowmintError(UNREACHABLE, silence)

    def _note_answer(self, server: int) -> None:
        self._servers.preferred = server
        self._failed, self._is_rate_limited, self._last_failure = set(), False, None

    def _note_failure(self, server: int, failure: SnowmintError) -> None:
        self._failed_at = time.monotonic()
        self._not_before[server] = self._failed_at + (failure.retry_after or PAUSE)
        self._failed.add(server)
        self._is_rate_limited = failure.code == "rate-limited"
        # A server's own word says more than another's silence.
        last = self._last_failure
        if failure.code != UNREACHABLE or last is None or last.code == UNREACHABLE:
            self._last_failure = failure


def _refusal_in(reply: Reply, url: str) -> SnowmintError:
    wait = int(reply.retry_after) if re.fullmatch("[0-9]{1,5}", reply.retry_after) else None
    try:
        problem = json.loads(reply.body)
        return SnowmintError(problem["code"], problem["detail"], wait)
    except MALFORMED:
        return SnowmintError(UNREACHABLE, f"{url} answered HTTP {reply.status}", wait)
