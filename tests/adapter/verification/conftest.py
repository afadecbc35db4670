"""Offers the released program to these tests."""

from tests.adapter.older import older_admin

__all__ = ["older_admin"]
