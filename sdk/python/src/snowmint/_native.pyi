from typing import Any, final

from typing_extensions import Self

@final
class Task:
    """A call that may have to wait for the store."""

    def wait(self) -> Any:
        """Releases the GIL while it waits, and lets signal handlers run."""

    def poll(self, waiter: int) -> Any | None:
        """The output, or `None` if `next_wake_up` will give `waiter` when there may be one."""

    def give_up(self) -> None: ...

@final
class Handle:
    """An object of the Rust library."""

    def call(self, json: str) -> Task: ...
    def ids(self, count: int) -> Task: ...
    def texts(self, scope: str, count: int) -> Task: ...
    def encode(self, id: int) -> str: ...
    def decode(self, text: str) -> int: ...

class Drawer:
    """Calls its subclass's `_wait_for_id` when it has no ID in hand."""

    def __new__(cls, *_arguments: object) -> Self: ...
    def next_id(self) -> int: ...
    def _in_hand(self) -> int | None: ...
    def _draw_from(self, generator: Handle) -> None: ...

def open(json: str) -> Task: ...
def forks() -> int:
    """How many forks lie between this process and the one that imported the package."""

def next_wake_up() -> int | None: ...
def take_records() -> list[tuple[str, str, float]]:
    """The level, the text and the age in seconds of each log record that has not been taken."""
