"""Unique, ordered 64-bit IDs: made in this process by a `Mint`, or fetched by a `Client`.

>>> mint = Mint("memory:")  # or "sqlite://ids.db", "postgres://ids@db/ids", ...
>>> mint.create("orders", kind="segment")
True
>>> mint.generator("orders").next_id()
1
"""

from ._client.client import Client
from ._mint import Mint
from ._source import IdGenerator, IdSource, PublicIds, Serials
from ._values import Bounds, Decoded, SerialParts, SnowmintError

__all__ = [
    "Bounds",
    "Client",
    "Decoded",
    "IdGenerator",
    "IdSource",
    "Mint",
    "PublicIds",
    "SerialParts",
    "Serials",
    "SnowmintError",
]
