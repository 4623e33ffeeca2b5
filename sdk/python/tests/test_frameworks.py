"""Django, SQLAlchemy and Pydantic."""

import json

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata, produce_migrations, render_python_code
from alembic.migration import MigrationContext
from pydantic import BaseModel, ValidationError
from sqlalchemy.orm import DeclarativeBase, Mapped, Session

from snowmint.pydantic import Id
from snowmint.sqlalchemy import id_column


def test_django_migrates_without_the_store_and_inserts_with_it(python, save, tmp_path):
    save(
        "settings.py",
        """
        import snowmint
        SNOWMINT = snowmint.Mint("sqlite://ids.db", max_wait="1m")
        INSTALLED_APPS, SECRET_KEY, DEBUG = ["shop"], "test", True
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.db"}}
    """,
    )
    save(
        "shop/models.py",
        """
        from django.db import models
        from snowmint.django import IdField

        class Order(models.Model):
            id = IdField(primary_key=True, namespace="orders")
            event = IdField(unique=True)
            parent = models.ForeignKey("self", models.CASCADE, null=True, blank=True)
    """,
    )
    save(
        "use.py",
        """
        import os, django
        from django.conf import settings
        from django.core.management import call_command
        from django.db import connection, reset_queries

        os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
        django.setup()
        from shop.models import Order

        call_command("makemigrations", "shop", skip_checks=False)
        call_command("migrate")
        call_command("makemigrations", check=True)
        Order().full_clean()
        assert not os.path.exists("ids.db")

        settings.SNOWMINT.create("orders", kind="segment")
        reset_queries()
        (first := Order()).save()
        assert len(connection.queries) == 1
        event = first.event
        first.save()
        many = Order.objects.bulk_create([Order(parent=first), Order(id=77), Order()])
        assert [it.id for it in [first, *many]] == [1, 2, 77, 3]
        assert Order.objects.get(id=1).event == event
        assert all(it.event > event for it in many)
    """,
    )
    python("use.py")
    migration = (tmp_path / "shop/migrations/0001_initial.py").read_text()
    assert "snowmint.django.IdField(namespace='orders', primary_key=True" in migration


def test_sqlalchemy_fills_keys_in_every_kind_of_insert(mint, tmp_path):
    class Base(DeclarativeBase):
        pass

    class Order(Base):
        __tablename__ = "orders"
        id: Mapped[int] = id_column(mint.generator("orders"))
        note: Mapped[str | None]

    with sa.create_engine("sqlite://").connect() as connection, Session(connection) as session:
        context = MigrationContext.configure(connection)
        migration = render_python_code(produce_migrations(context, Base.metadata).upgrade_ops)
        assert "sa.Column('id', sa.BigInteger(), autoincrement=False, nullable=False)" in migration
        Base.metadata.create_all(connection)
        assert compare_metadata(context, Base.metadata) == []
        assert not (tmp_path / "ids.db").exists()

        mint.create("orders", kind="segment")
        session.add_all([Order(), Order(id=77), Order()])
        session.flush()
        session.execute(sa.insert(Order), [{"note": "bulk"}] * 2)
        session.execute(sa.insert(Order).values([{"note": "values"}] * 2))
        assert session.scalars(sa.select(Order.id).order_by(Order.id)).all() == [*range(1, 7), 77]


def test_pydantic_id_is_a_string_in_json():
    class Order(BaseModel):
        id: Id
        parent: Id | None = None

    order = Order.model_validate_json('{"id": "9007199254740993"}')
    assert order == Order(id=2**53 + 1)
    assert order.model_dump() == {"id": 2**53 + 1, "parent": None}
    assert json.loads(order.model_dump_json()) == {"id": "9007199254740993", "parent": None}
    assert Order.model_json_schema()["properties"]["id"]["type"] == "string"
    for wrong in [1e18, True, -1, 2**63, "1e3", "1\n", "١"]:
        with pytest.raises(ValidationError):
            Order(id=wrong)
