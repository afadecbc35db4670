"""The values that a source or target offers for one of its parameters."""

from __future__ import annotations

import msgspec

#: No more values than this are fetched.
MAX_CHOICES = 10_000


class OfferedValues(msgspec.Struct):
    """Lists what a server has, such as its tables."""

    values: list[str]
    #: Says why some are not listed, if that is so.
    remark: str = ""
    #: pip's names of the libraries without which the server cannot be asked.
    libraries_to_install: list[str] = []
