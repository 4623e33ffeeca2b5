"""The error, and the values that decoding gives."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

MAX_ID = 2**63 - 1
MAX_BATCH = 10_000_000


class SnowmintError(Exception):
    """A refusal, with a message for people and a stable `code` for programs."""

    def __init__(self, code: str, message: str, retry_after: float | None = None) -> None:
        super().__init__(code, message, retry_after)
        #: Such as `unknown-namespace` or `store-unavailable`.
        self.code = code
        self.message = message
        #: How many seconds to wait before trying again, if that is known.
        self.retry_after = retry_after

    def __str__(self) -> str:
        return f"{self.message} [{self.code}]"


@dataclass(frozen=True)
class Decoded:
    """The parts of a Snowflake ID. The time of one from the fallback counter means nothing."""

    time: datetime
    #: Each field of the layout by name, such as `worker` and `sequence`.
    fields: Mapping[str, int]
    is_fallback: bool


@dataclass(frozen=True)
class SerialParts:
    """The parts of a serial number. Those that its pattern lacks are `None`."""

    scope: str | None
    #: In the namespace's zone, such as `2026-12-29`.
    period: str | None
    number: int


@dataclass(frozen=True)
class Bounds:
    """The Snowflake IDs of a period. Both ends are included, as in SQL's `BETWEEN`."""

    lowest: int
    highest: int


def invalid(message: str) -> SnowmintError:
    return SnowmintError("invalid-input", message)


def checked_id(id: int) -> int:
    if type(id) is bool or not isinstance(id, int) or not 0 <= id <= MAX_ID:
        raise invalid(f"{id!r:.40} is not an ID, which is an int from 0 to {MAX_ID}")
    return id


def checked_count(count: int) -> int:
    if not isinstance(count, int) or not 0 <= count <= MAX_BATCH:
        raise invalid(f"a batch cannot have {count!r:.40} IDs; ask for 0 to {MAX_BATCH}")
    return count
