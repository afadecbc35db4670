"""The fixtures of the tests of the kept records."""

from tests.adapter.older import older_admin
from tests.adapter.records.rig import rig

__all__ = ["older_admin", "rig"]
