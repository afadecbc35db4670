"""Offers a PostgreSQL server to these tests."""

from tests.builtin.database.conftest import postgresql

__all__ = ["postgresql"]
