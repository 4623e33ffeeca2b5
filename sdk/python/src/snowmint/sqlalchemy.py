"""A SQLAlchemy column whose values come from Snowmint."""

from typing import Any

from sqlalchemy import BigInteger
from sqlalchemy.orm import MappedColumn, mapped_column

from ._source import IdGenerator

__all__ = ["id_column"]


def id_column(generator: IdGenerator, **kwargs: Any) -> MappedColumn[int]:
    """A `BIGINT` that gets the generator's next ID when its row is inserted without one.

    It is the primary key unless `primary_key=False`. Other arguments go to `mapped_column`.
    """
    kwargs.setdefault("primary_key", True)
    # Without this, the database would give keys of its own to whoever inserts none.
    kwargs.setdefault("autoincrement", False)
    return mapped_column(BigInteger, insert_default=generator.next_id, **kwargs)
