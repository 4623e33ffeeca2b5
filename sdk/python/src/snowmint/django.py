"""A Django field whose values come from Snowmint. The setting `SNOWMINT` is a `Mint` or `Client`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core import checks
from django.core.exceptions import ImproperlyConfigured
from django.db import models

from ._source import IdSource

__all__ = ["IdField"]

if TYPE_CHECKING:
    _BigIntegerField = models.BigIntegerField[int | None, int]
else:
    _BigIntegerField = models.BigIntegerField

NO_SOURCE = 'the setting SNOWMINT must be a Mint or a Client, such as snowmint.Mint("postgres://…")'


class IdField(_BigIntegerField):
    """A `BIGINT` that gets the next ID of `namespace` when its row is inserted without one.

    Nothing is drawn sooner, so checks and migrations never open the store.
    """

    def __init__(self, *args: Any, namespace: str = "default", **kwargs: Any) -> None:
        self.namespace = namespace
        kwargs.setdefault("editable", False)
        kwargs["blank"] = True
        if kwargs.get("primary_key"):
            # With a default, Django inserts a new row without first trying to update it.
            kwargs["default"] = _no_key_yet
        super().__init__(*args, **kwargs)

    def deconstruct(self) -> Any:
        name, path, args, kwargs = super().deconstruct()
        del kwargs["blank"]
        if self.primary_key:
            kwargs.pop("default", None)
        if kwargs.pop("editable", True):
            kwargs["editable"] = True
        if self.namespace != "default":
            kwargs["namespace"] = self.namespace
        return name, path, args, kwargs

    def check(self, **kwargs: Any) -> list[checks.CheckMessage]:
        problems = super().check(**kwargs)
        if not isinstance(getattr(settings, "SNOWMINT", None), IdSource):
            problems.append(checks.Error(NO_SOURCE, obj=self, id="snowmint.E001"))
        return problems

    def get_pk_value_on_save(self, instance: models.Model) -> int:
        return self._next_id()

    def pre_save(self, model_instance: models.Model, add: bool) -> Any:
        if add and getattr(model_instance, self.attname) is None:
            setattr(model_instance, self.attname, self._next_id())
        return super().pre_save(model_instance, add)

    def _next_id(self) -> int:
        source = getattr(settings, "SNOWMINT", None)
        if not isinstance(source, IdSource):
            raise ImproperlyConfigured(NO_SOURCE)
        return source.generator(self.namespace).next_id()


def _no_key_yet() -> None:
    return None
