"""Tells a target what its mapping has made of a field."""

from __future__ import annotations

from typing import NamedTuple


class MappedField(NamedTuple):
    """A field that the target gets under another name, or with other values, than its source's."""

    #: Its path in the source, in folded letter case.
    source_path: str
    #: As the mapping spells it, such as `natural-date`. Empty if the values are the source's.
    conversion: str = ""
    #: The type of the converted values, as a `create` would name it.
    type: str = ""
