"""A Snowmint client in one file, with no dependencies. Copy it into your project.

    ids = IdClient(["https://ids-a:7669", "https://ids-b:7669"], "orders", token=secret)
    order_id = ids.next_id()

It keeps one batch ahead, so a call rarely waits, and it moves to the next server when one fails.
IDs are unique, but an ID's time is that of its batch, and batches from different servers are not
in order. For a counter's strict order, ask the server for each ID instead.
"""

import json
import os
import sys
import threading
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen


class IdError(Exception):
    """No server gave IDs. The text says what each one answered."""


class IdClient:
    """The IDs of one namespace. Make one, and share it between threads."""

    def __init__(
        self,
        servers: Sequence[str],
        namespace: str,
        token: str | None = None,
        batch: int = 1000,
        timeout: float = 6.0,  # just over the server's max-wait
    ) -> None:
        path = f"/v1/ids/{quote(namespace, safe='')}?count={batch}"
        self._urls = deque(server.rstrip("/") + path for server in servers)
        self._token = token.strip() if token else None
        self._timeout = timeout
        self._start_empty()
        if hasattr(os, "register_at_fork"):
            # A child that kept its parent's IDs would repeat them.
            os.register_at_fork(after_in_child=self._start_empty)

    def _start_empty(self) -> None:
        self._lock = threading.Lock()
        self._in_hand: deque[int] = deque()
        self._ahead: Future[list[int]] | None = None
        self._fetcher = ThreadPoolExecutor(max_workers=1)

    def next_id(self) -> int:
        """The next ID. Raises IdError if none is in hand and no server gives any."""
        with self._lock:
            if not self._in_hand:
                ahead, self._ahead = self._ahead, None
                # A fetch that failed a while ago says nothing about the servers now.
                if ahead is None or (ahead.done() and ahead.exception()):
                    ahead = self._fetcher.submit(self._fetch)
                self._in_hand.extend(ahead.result())
                self._ahead = self._fetcher.submit(self._fetch)
            return self._in_hand.popleft()

    def _fetch(self) -> list[int]:
        """Tries each server twice. Retrying is safe: the IDs of a lost reply are never used."""
        problems = {}
        for _ in range(2 * len(self._urls)):
            url = self._urls[0]
            try:
                return self._fetch_from(url)
            except HTTPError as refusal:
                problems[url] = f"{refusal.code} {refusal.read().decode(errors='replace')}"
                if refusal.code < 500 and refusal.code not in (408, 429):
                    break  # Every server would say the same.
            except (OSError, HTTPException, json.JSONDecodeError) as failure:
                problems[url] = repr(failure)
            self._urls.rotate(-1)
        raise IdError("; ".join(f"{url}: {problem}" for url, problem in problems.items()))

    def _fetch_from(self, url: str) -> list[int]:
        # POST, which no cache answers.
        request = Request(url, method="POST")
        if self._token:
            request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        with urlopen(request, timeout=self._timeout) as reply:
            return [int(text) for text in json.load(reply)["ids"]]


def main() -> None:
    """Prints as many IDs as each line of the input asks for."""
    if len(sys.argv) < 3:
        sys.exit("usage: echo COUNT | [ID_TOKEN=SECRET] python3 id_client.py NAMESPACE URL...")
    ids = IdClient(sys.argv[2:], sys.argv[1], os.environ.get("ID_TOKEN"))
    for line in sys.stdin:
        try:
            print(*(ids.next_id() for _ in range(int(line))), flush=True)
        except IdError as error:
            print("error:", error, flush=True)


if __name__ == "__main__":
    main()
