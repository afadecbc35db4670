"""The fixture of the tests of the kept records."""

from tests.adapter.records.rig import rig

__all__ = ["rig"]
