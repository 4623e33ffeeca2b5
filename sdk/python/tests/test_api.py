"""The package's public names, against `api.txt`. `UPDATE_EXPECT=1` rewrites that."""

import importlib
import inspect
import os
import re
from pathlib import Path

SNAPSHOT = Path(__file__).parent.parent / "api.txt"


def lines_of(name, item):
    yield name
    members = inspect.getmembers(item, inspect.isfunction) if inspect.isclass(item) else []
    for member, function in [("", item)] * inspect.isfunction(item) + members:
        is_ours = function.__module__.startswith("snowmint")
        if is_ours and (member == "__init__" or not member.startswith("_")):
            parameters = inspect.signature(function).parameters.values()
            plain = inspect.Signature([it.replace(annotation=it.empty) for it in parameters])
            if not re.match(r"\(self, /, \*args", str(plain)):
                yield f"{name}.{member}".rstrip(".") + str(plain)


def test_api_is_that_of_the_snapshot():
    lines = []
    for name in ["snowmint", "snowmint.django", "snowmint.pydantic", "snowmint.sqlalchemy"]:
        module = importlib.import_module(name)
        for item in module.__all__:
            lines += lines_of(f"{name}.{item}", getattr(module, item))
    if os.environ.get("UPDATE_EXPECT"):
        SNAPSHOT.write_text("\n".join(lines) + "\n")
    assert lines == SNAPSHOT.read_text().splitlines()
