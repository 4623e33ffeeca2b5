"""One process's connections to a client's servers."""

import http.client
import re
import ssl
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import SplitResult, urlsplit

from .._values import SnowmintError, invalid

URL_FORM = "a server's URL is http://HOST:PORT or https://HOST:PORT, and holds no token"


@dataclass(frozen=True)
class Reply:
    status: int
    retry_after: str
    body: bytes


class Options:
    """What a client was given, checked. No error repeats it, since it may hold a secret."""

    def __init__(
        self, urls: Sequence[str], token: str, timeout: float, context: ssl.SSLContext | None
    ) -> None:
        if not urls or not 0 < timeout < 1e9:
            raise invalid("a client needs a server's URL, and a timeout above zero")
        if not re.fullmatch("[ -~]*", token := token.strip()):
            raise invalid("the token holds a character that is not ASCII; copy it again")
        self.urls = [_checked(url) for url in urls]
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.timeout, self.context = timeout, context
        self.is_closed = False

    def check_open(self) -> None:
        if self.is_closed:
            raise SnowmintError("closed", "this Client is closed; make another")


class Servers:
    def __init__(self, options: Options) -> None:
        self.options = options
        #: The server that answered last. IDs rise only while one server gives them.
        self.preferred = 0
        self._idle: list[list[http.client.HTTPConnection]] = [[] for _ in options.urls]

    def send(self, server: int, method: str, path: str, body: str | None, limit: float) -> Reply:
        """A connection that was idle may have been closed by the server, which is no failure."""
        try:
            return self._send_on(self._idle[server].pop(), server, method, path, body, limit)
        except (IndexError, ConnectionError, ssl.SSLEOFError):
            return self._send_on(self._connection(server), server, method, path, body, limit)

    def close(self) -> None:
        for idle in self._idle:
            while idle:
                idle.pop().close()

    def _connection(self, server: int) -> http.client.HTTPConnection:
        url = self.options.urls[server]
        if url.scheme == "https":
            return http.client.HTTPSConnection(url.netloc, context=self.options.context)
        return http.client.HTTPConnection(url.netloc)

    def _send_on(
        self,
        connection: http.client.HTTPConnection,
        server: int,
        method: str,
        path: str,
        body: str | None,
        limit: float,
    ) -> Reply:
        try:
            connection.timeout = limit
            if connection.sock:
                connection.sock.settimeout(limit)
            prefix = self.options.urls[server].path
            connection.request(method, prefix + path, body, self.options.headers)
            response = connection.getresponse()
            reply = Reply(response.status, response.getheader("Retry-After", ""), response.read())
            self.options.check_open()
        except BaseException:
            connection.close()
            raise
        self._idle[server].append(connection)
        return reply


def _checked(text: str) -> SplitResult:
    try:
        url = urlsplit(text.strip().rstrip("/"))
        if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
            raise ValueError
    except ValueError:
        raise invalid(URL_FORM) from None
    if "@" in url.netloc or url.query or url.fragment:
        raise invalid(URL_FORM)
    return url
