"""The parameter type for the address of a database, or of a server like one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Unpack

from admin_gui.sdk.errors import FaultyMetadata
from admin_gui.sdk.parameters.base import Options, Parameter, parameter_type


@parameter_type
class Address(Parameter):
    """Takes a URL, which the window also shows as kind, host, port, database and options.

    `kinds` gives the label of each scheme. Those in `file_kinds` name a file and no server. With a
    `settings_kind`, `HOSTNAME=…;PORT=…;DATABASE=…` is an address of that kind. With `has_choices`,
    the type's `list_choices` offers databases.
    """

    kind = "address"
    own_arguments = ("kinds", "file_kinds", "settings_kind", "has_choices")
    is_text = True

    def __init__(
        self,
        key: str,
        label: str | None,
        kinds: Mapping[str, str],
        *,
        file_kinds: Sequence[str] = (),
        settings_kind: str = "",
        has_choices: bool = False,
        **options: Unpack[Options],
    ) -> None:
        self.kinds = dict(kinds)
        self.file_kinds = list(file_kinds)
        self.settings_kind = settings_kind
        self.has_choices = has_choices
        super().__init__(key, label, **options)

    def check_arguments(self) -> None:
        """Refuses an address without kinds, and a kind that is not among them."""
        if not self.kinds:
            raise FaultyMetadata("an address needs a kind.")
        if not all(isinstance(each, str) for each in (*self.kinds, *self.kinds.values())):
            raise FaultyMetadata("the kinds and their labels must be texts.")
        for kind in filter(None, (*self.file_kinds, self.settings_kind)):
            if kind not in self.kinds:
                raise FaultyMetadata(f'"{kind}" is not one of its kinds.')

    @property
    def takes_any_text(self) -> bool:
        """Says yes, since only the type's own rules know which addresses it can use."""
        return True

    def is_file_kind(self, kind: str) -> bool:
        """Tells whether a scheme, with or without its `+driver`, names a file."""
        return kind.partition("+")[0].lower() in self.file_kinds

    def _parse(self, text: str, folder: Path | None) -> str:
        return text
