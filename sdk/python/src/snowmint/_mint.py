"""The Rust library, in this process."""

import json
import os
import re
import weakref
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from . import _native
from ._session import Call, Session, call_of
from ._source import MILLISECOND, IdGenerator, IdSource, PublicIds, Serials
from ._values import SnowmintError, checked_count, checked_id
from ._waiting import result_of, result_of_async

Setting = str | int | timedelta

#: Those that the library refuses are left for it to refuse.
RELATIVE_FILE = re.compile(r"sqlite:(?://|(?!/))(?![/~:]|localhost/|file:)([^@?]+)", re.IGNORECASE)


class Mint(IdSource):
    """Makes IDs in this process, from ranges that a store has confirmed as its own.

    `url` is `sqlite://PATH`, `postgres://…`, `mysql://…`, `zk://…`, `https://TOKEN@HOSTS` for
    Snowmint servers, or `memory:` for tests. The settings are the command's, with `_` for `-`, and
    `namespaces` gives single ones their own.

    The first call that needs the store opens it, and so does the first in each forked child.
    """

    def __init__(
        self,
        url: str,
        *,
        namespaces: Mapping[str, Mapping[str, Setting]] | None = None,
        **settings: Setting,
    ) -> None:
        url = url.strip()
        # A child that changed its folder would otherwise start a second store.
        if relative := RELATIVE_FILE.fullmatch(url):
            url = "sqlite://" + os.path.join(os.getcwd(), relative[1])
        own = {name: _texts(it) for name, it in (namespaces or {}).items()}
        self._opening = json.dumps({"url": url, "settings": _texts(settings), "namespaces": own})
        self._is_in_memory = url.lower().startswith("memory:")
        #: By the count of forks. No lock guards it, since a fork could copy one that is held.
        self._sessions: dict[int, Session] = {}
        self._is_closed = False
        weakref.finalize(self, _close_quietly, self._sessions)

    def generator(self, name: str) -> IdGenerator:
        return _Generator(self, call_of("generator", name=name))

    def routed(self, name: str, shards: int, into: str) -> IdGenerator:
        """A generator of IDs whose `id % shards` is in a list such as `1,4-5`, taken in turn."""
        return _Generator(self, call_of("routed", name=name, shards=shards, into=into))

    def serials(self, name: str) -> Serials:
        return _Serials(self, call_of("serials", name=name))

    def public_ids(self, name: str) -> PublicIds:
        return _PublicIds(self, call_of("codec", name=name))

    def advance(self, name: str, past: int) -> list[str]:
        """Makes every later ID higher than `past`. It returns the nodes that have not confirmed."""
        return list(self._ask("advance", name, past=checked_id(past))["lagging_nodes"])

    def health(self) -> dict[str, Any]:
        """How this process is doing, as the server's route `/v1/node` says it."""
        return dict(json.loads(self._session().ask(call_of("snapshot"))))

    def close(self) -> None:
        """Also releases this process's workers, as its exit and the garbage collector do."""
        self._is_closed = True
        if session := self._sessions.get(_native.forks()):
            session.close()

    def _ask(self, call: str, name: str, **arguments: Any) -> Any:
        return json.loads(self._session().ask(call_of(call, name=name, **arguments)))

    async def _ask_async(self, call: str, name: str, **arguments: Any) -> Any:
        return json.loads(await self._session().ask_async(call_of(call, name=name, **arguments)))

    def _session(self) -> Session:
        if self._is_closed:
            raise SnowmintError("closed", "this Mint is closed; make another")
        forks = _native.forks()
        if session := self._sessions.get(forks):
            return session
        if self._is_in_memory and self._sessions.keys() - {forks}:
            raise SnowmintError(
                "forked", "`memory:` cannot be shared with a forked child; use sqlite://PATH"
            )
        new, sessions = Session(), self._sessions
        if (session := sessions.setdefault(forks, new)) is new:
            # After a failure, the next call tries afresh.
            session.start(self._opening, on_failure=lambda: sessions.pop(forks, None))
        return session


class _Generator(_native.Drawer):
    def __init__(self, mint: Mint, call: Call) -> None:
        self._mint, self._call = mint, call

    async def next_id_async(self) -> int:
        id = self._in_hand()
        return (await self.next_ids_async(1))[0] if id is None else id

    def next_ids(self, count: int) -> list[int]:
        generator = self._mint._session().object(self._call)
        ids: list[int] = result_of(self._task(generator, count))
        return ids

    async def next_ids_async(self, count: int) -> list[int]:
        generator = await self._mint._session().object_async(self._call)
        ids: list[int] = await result_of_async(self._task(generator, count))
        return ids

    def _wait_for_id(self) -> int:
        return self.next_ids(1)[0]

    def _task(self, generator: _native.Handle, count: int) -> _native.Task:
        self._draw_from(generator)
        return generator.ids(checked_count(count))


class _Serials(Serials):
    def __init__(self, mint: Mint, call: Call) -> None:
        self._mint, self._call = mint, call

    def batch(self, count: int, scope: str = "") -> list[str]:
        serials = self._mint._session().object(self._call)
        return list(result_of(serials.texts(scope, checked_count(count))))

    async def batch_async(self, count: int, scope: str = "") -> list[str]:
        serials = await self._mint._session().object_async(self._call)
        return list(await result_of_async(serials.texts(scope, checked_count(count))))


class _PublicIds:
    def __init__(self, mint: Mint, call: Call) -> None:
        self._mint, self._call = mint, call

    def encode(self, id: int) -> str:
        return self._mint._session().object(self._call).encode(checked_id(id))

    async def encode_async(self, id: int) -> str:
        return (await self._mint._session().object_async(self._call)).encode(checked_id(id))

    def decode(self, text: str) -> int:
        return self._mint._session().object(self._call).decode(text)

    async def decode_async(self, text: str) -> int:
        return (await self._mint._session().object_async(self._call)).decode(text)


def _texts(settings: Mapping[str, Setting]) -> dict[str, str]:
    return {
        key.replace("_", "-"): f"{it // MILLISECOND}ms" if isinstance(it, timedelta) else str(it)
        for key, it in settings.items()
    }


def _close_quietly(sessions: dict[int, Session]) -> None:
    # Taken out, so that a later `atexit` function that draws gets a new one.
    if session := sessions.pop(_native.forks(), None):
        session.close_quietly()
