"""A Pydantic type for IDs: an `int` in Python, and a string in JSON, which nothing rounds."""

import re
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator, WithJsonSchema

from ._values import MAX_ID

__all__ = ["Id"]

DIGITS = "^[0-9]{1,19}$"


def _read(value: object) -> int:
    if isinstance(value, str) and re.fullmatch(DIGITS, value):
        value = int(value)
    # A float may have been rounded already.
    if type(value) is not int or not 0 <= value <= MAX_ID:
        raise ValueError(f"an ID is a whole number from 0 to {MAX_ID}, or its digits in a string")
    return value


Id = Annotated[
    int,
    PlainValidator(_read),
    PlainSerializer(str, return_type=str, when_used="json"),
    WithJsonSchema({"type": "string", "pattern": DIGITS}),
]
