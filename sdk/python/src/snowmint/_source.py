"""What a `Mint` and a `Client` both offer. Each call that can wait has a twin ending in `_async`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from datetime import datetime, timedelta, timezone
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypedDict

from ._values import Bounds, Decoded, SerialParts, checked_id, invalid

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
MILLISECOND = timedelta(milliseconds=1)


class IdGenerator(Protocol):
    """The IDs of one namespace. Share it between threads and tasks, and inherit it in a fork."""

    def next_id(self) -> int:
        """The next ID. It waits only if none is in hand."""

    async def next_id_async(self) -> int: ...

    def next_ids(self, count: int) -> list[int]:
        """The next `count` IDs, all or none."""

    async def next_ids_async(self, count: int) -> list[int]: ...


class Serials(ABC):
    """The numbers of one serial namespace, such as `SO-shop42-20261229-000001`."""

    def next(self, scope: str = "") -> str:
        """A scope's next number. A scope needs no creating."""
        return self.batch(1, scope)[0]

    async def next_async(self, scope: str = "") -> str:
        return (await self.batch_async(1, scope))[0]

    @abstractmethod
    def batch(self, count: int, scope: str = "") -> list[str]:
        """A scope's next `count` numbers, in order."""

    @abstractmethod
    async def batch_async(self, count: int, scope: str = "") -> list[str]: ...


class PublicIds(Protocol):
    """Converts between a namespace's IDs and their form for URLs, which hides time and volume."""

    def encode(self, id: int) -> str:
        """A text such as `ord_5k3v0c8w1r7m2x9b4n6t0q8hjd`."""

    async def encode_async(self, id: int) -> str: ...

    def decode(self, text: str) -> int:
        """The ID behind a text. A typo, a guess or another namespace's is `invalid-input`."""

    async def decode_async(self, text: str) -> int: ...


class Options(TypedDict, total=False):
    """The options of `snowmint create`."""

    kind: Literal["snowflake", "segment", "counter", "serial"]
    layout: str
    tick: str
    epoch: str
    worker_range: str
    fallback: bool
    once: bool
    start: int
    step: int
    max_step: int
    pattern: str
    zone: str
    js_safe: bool
    failover_gap: int
    public: str


class IdSource(ABC):
    """Where IDs come from. It contacts nothing until a call needs it, so make it at import."""

    @abstractmethod
    def generator(self, name: str) -> IdGenerator:
        """The generator of a namespace, such as `default`."""

    @abstractmethod
    def serials(self, name: str) -> Serials:
        """The numbers of a serial namespace."""

    @abstractmethod
    def public_ids(self, name: str) -> PublicIds:
        """What converts the IDs of a namespace that has a public prefix."""

    def create(self, name: str, **options: Unpack[Options]) -> bool:
        """Creates a namespace, and returns whether it is new.

        Every process can call it at its start: it does nothing if the namespace exists with the
        same definition, and refuses if the definition differs.
        """
        return bool(self._ask("create", name, options=options))

    async def create_async(self, name: str, **options: Unpack[Options]) -> bool:
        return bool(await self._ask_async("create", name, options=options))

    def status(self, name: str) -> dict[str, Any]:
        """A namespace's status, as the server's route `/v1/namespaces/NAME` gives it."""
        return dict(self._ask("status", name))

    async def status_async(self, name: str) -> dict[str, Any]:
        return dict(await self._ask_async("status", name))

    def decode(self, name: str, id: int) -> Decoded:
        """Splits a Snowflake ID into its time and fields."""
        return _decoded(self._ask("decode", name, id=checked_id(id)))

    async def decode_async(self, name: str, id: int) -> Decoded:
        return _decoded(await self._ask_async("decode", name, id=checked_id(id)))

    def decode_serial(self, name: str, text: str) -> SerialParts:
        """Splits a serial number into its scope, period and number."""
        return _serial_parts(self._ask("decode_serial", name, text=text))

    async def decode_serial_async(self, name: str, text: str) -> SerialParts:
        return _serial_parts(await self._ask_async("decode_serial", name, text=text))

    def bounds(
        self, name: str, start: datetime, end: datetime, slack: timedelta = timedelta(0)
    ) -> Bounds:
        """The Snowflake IDs from `start` to before `end`, widened by `slack` for skew and lead."""
        return _bounds(self._ask("bounds", name, **_period(start, end, slack)))

    async def bounds_async(
        self, name: str, start: datetime, end: datetime, slack: timedelta = timedelta(0)
    ) -> Bounds:
        return _bounds(await self._ask_async("bounds", name, **_period(start, end, slack)))

    @abstractmethod
    def close(self) -> None:
        """Ends every generator in this process. Later calls get `closed`."""

    async def close_async(self) -> None:
        import asyncio

        await asyncio.to_thread(self.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close_async()

    @abstractmethod
    def _ask(self, call: str, name: str, **arguments: Any) -> Any:
        """The reply, as JSON, to one of the native library's calls."""

    @abstractmethod
    async def _ask_async(self, call: str, name: str, **arguments: Any) -> Any: ...


def _decoded(reply: Any) -> Decoded:
    try:
        time = EPOCH + reply["unix_ms"] * MILLISECOND
    except OverflowError:
        raise invalid(f"the time in {reply['id']} is past the year 9999") from None
    return Decoded(time, reply["fields"], reply.get("fallback", False))


def _serial_parts(reply: Any) -> SerialParts:
    return SerialParts(reply["scope"], reply["period"], int(reply["number"]))


def _bounds(reply: Any) -> Bounds:
    return Bounds(int(reply["lowest"]), int(reply["highest"]))


def _period(start: datetime, end: datetime, slack: timedelta) -> dict[str, int]:
    if start.utcoffset() is None or end.utcoffset() is None:
        raise invalid("a time without a zone means another on each host; give it a `tzinfo`")
    spans = {"from_ms": start - EPOCH, "to_ms": end - EPOCH, "slack_ms": slack}
    return {key: span // MILLISECOND for key, span in spans.items()}
