"""What callers hold. All else belongs to one process, and a forked child starts it afresh."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode
from weakref import WeakValueDictionary

from .. import _native
from .._source import EPOCH, MILLISECOND, IdGenerator, IdSource, PublicIds, Serials
from .._values import checked_id, invalid
from .servers import Options, Servers
from .supply import Supply
from .tries import Tries

if TYPE_CHECKING:
    import ssl

NAME = re.compile("[A-Za-z0-9][A-Za-z0-9._:-]{0,127}")
MAX_IDS, MAX_TEXTS = 100_000, 1_000


class Client(IdSource):
    """Gets IDs from Snowmint servers that share one store, in batches that follow demand.

    `timeout` is how many seconds a call may wait, over all its tries. `ssl_context` says whom to
    trust for TLS, in place of the system's authorities.
    """

    def __init__(
        self,
        urls: str | Sequence[str],
        *,
        token: str | None = None,
        timeout: float = 10,
        ssl_context: ssl.SSLContext | None = None,
    ) -> None:
        urls = urls.split(",") if isinstance(urls, str) else urls
        self._options = Options(urls, token or "", timeout, ssl_context)
        self._processes: dict[tuple[int, int], _Process] = {}

    def generator(self, name: str) -> IdGenerator:
        return _Generator(self, _path("batches", name))

    def serials(self, name: str) -> Serials:
        return _Serials(self, _path("batches", name))

    def public_ids(self, name: str) -> PublicIds:
        _path("public", name)
        return _PublicIds(self, name)

    def close(self) -> None:
        self._options.is_closed = True
        self._own().servers.close()

    def _own(self) -> _Process:
        # The count misses a fork that bypasses libc, and a process ID can come again.
        key = (os.getpid(), _native.forks())
        return self._processes.get(key) or self._processes.setdefault(key, _Process(self._options))

    def _ask(self, call: str, name: str, **arguments: Any) -> Any:
        tries = Tries(self._own().servers)
        method, path, body = _request(call, name, arguments)
        if call == "create":
            return tries.until_deadline(method, path, body, lambda status, _: status == 201)
        return tries.until_deadline(method, path, body, lambda _, reply: dict(reply))

    async def _ask_async(self, call: str, name: str, **arguments: Any) -> Any:
        import asyncio

        return await asyncio.to_thread(self._ask, call, name, **arguments)


class _Process:
    def __init__(self, options: Options) -> None:
        self.servers = Servers(options)
        self._generators: dict[str, Supply] = {}
        self._serials: dict[str, Tries] = {}
        #: A scope has a supply only while someone waits in it.
        self._scopes: WeakValueDictionary[str, Supply] = WeakValueDictionary()

    def ids(self, path: str) -> Supply:
        return self._generators.get(path) or self._generators.setdefault(
            path, Supply(self.servers.options, Tries(self.servers), f"{path}?", MAX_IDS)
        )

    def texts(self, path: str, scope: str) -> Supply:
        tries = self._serials.setdefault(path, Tries(self.servers))
        path = f"{path}?{urlencode({'scope': scope})}&"
        return self._scopes.setdefault(path, Supply(self.servers.options, tries, path, MAX_TEXTS))


class _Generator:
    def __init__(self, client: Client, path: str) -> None:
        self._client, self._path = client, path

    def next_id(self) -> int:
        id = self._client._own().ids(self._path).in_hand()
        return self.next_ids(1)[0] if id is None else id

    async def next_id_async(self) -> int:
        id = self._client._own().ids(self._path).in_hand()
        return (await self.next_ids_async(1))[0] if id is None else id

    def next_ids(self, count: int) -> list[int]:
        return self._client._own().ids(self._path).take(count)

    async def next_ids_async(self, count: int) -> list[int]:
        return await self._client._own().ids(self._path).take_async(count)


class _Serials(Serials):
    def __init__(self, client: Client, path: str) -> None:
        self._client, self._path = client, path

    def batch(self, count: int, scope: str = "") -> list[str]:
        return self._client._own().texts(self._path, scope).take(count)

    async def batch_async(self, count: int, scope: str = "") -> list[str]:
        return await self._client._own().texts(self._path, scope).take_async(count)


class _PublicIds:
    def __init__(self, client: Client, name: str) -> None:
        self._client, self._name = client, name

    def encode(self, id: int) -> str:
        return str(self._client._ask("encode", self._name, id=checked_id(id))["public_id"])

    async def encode_async(self, id: int) -> str:
        reply = await self._client._ask_async("encode", self._name, id=checked_id(id))
        return str(reply["public_id"])

    def decode(self, text: str) -> int:
        return int(self._client._ask("decode_public", self._name, text=text)["ids"][0])

    async def decode_async(self, text: str) -> int:
        reply = await self._client._ask_async("decode_public", self._name, text=text)
        return int(reply["ids"][0])


def _path(route: str, name: str) -> str:
    if not NAME.fullmatch(name):
        raise invalid(
            f"{name!r} is no namespace's name, which is 1 to 128 letters, digits and ._:-"
        )
    return f"/v1/{route}/{name}"


def _request(call: str, name: str, given: dict[str, Any]) -> tuple[str, str, str | None]:
    """The method, path and body that do what one of the native library's calls does."""
    match call:
        case "create":
            return "PUT", _path("namespaces", name), json.dumps(given["options"])
        case "status":
            return "GET", _path("namespaces", name), None
        case "decode":
            return "GET", f"{_path('decode', name)}/{given['id']}", None
        case "decode_serial":
            return "GET", f"{_path('serials', name)}/decode?{urlencode(given)}", None
        case "encode":
            return "GET", f"{_path('public', name)}/encode/{given['id']}", None
        case "decode_public":
            # In a body, since proxies tidy the `/` and `..` of a path.
            body = json.dumps({"public_ids": [given["text"]]})
            return "POST", f"{_path('public', name)}/decode", body
        case _:
            ends = {end: EPOCH + given[f"{end}_ms"] * MILLISECOND for end in ("from", "to")}
            query = urlencode({end: time.isoformat() for end, time in ends.items()})
            return "GET", f"{_path('bounds', name)}?{query}&slack={given['slack_ms']}ms", None
