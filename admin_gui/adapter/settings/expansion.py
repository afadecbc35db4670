"""Fills in `${secret:NAME}` and `${env:NAME}` for a source or target that is about to start."""

from __future__ import annotations

import os
import re
from urllib.parse import unquote

from admin_gui.environment.secrets import Secrets
from admin_gui.model.references import REFERENCE, is_reference, map_texts
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.parameters import Parameter, Stored


class Expansion:
    """Fills in references, once, and gathers the secrets that it meets."""

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._met: list[str] = []

    def texts_to_mask(self) -> list[str]:
        """Returns each secret so far, also as it reads once a URL's escapes are undone."""
        spellings = [*self._met, *map(unquote, self._met)]
        return list(dict.fromkeys(filter(None, spellings)))

    def value(self, stored: Stored, parameter: Parameter | None, *, in_xml: bool) -> Stored:
        """Returns a value, from context.xml or a property table, with its references filled in."""
        if not isinstance(stored, list) or not (parameter and parameter.is_table):
            return map_texts(stored, lambda text: self.text(text, parameter, in_xml=in_xml))
        columns = {column.key: column for column in parameter.columns}
        return [
            {key: self.text(text, columns.get(key), in_xml=in_xml) for key, text in row.items()}
            for row in stored
        ]

    def text(self, text: str, parameter: Parameter | None = None, *, in_xml: bool = True) -> str:
        """Returns one text with its references filled in."""
        if parameter is not None and parameter.secret:
            if is_reference(text):
                text = REFERENCE.sub(self._look_up, text)
            self._met.append(text)
            return text
        if "${" not in text:
            return text
        return REFERENCE.sub(self._look_up if in_xml else self._look_up_secret_only, text)

    def _look_up(self, reference: re.Match[str]) -> str:
        kind, name = reference.groups()
        if kind == "secret":
            secret = self._secrets.reveal(name)
            self._met.append(secret)
            return secret
        if name not in os.environ:
            raise AdminError(f'The environment variable "{name}" is not set.')
        return os.environ[name]

    def _look_up_secret_only(self, reference: re.Match[str]) -> str:
        """In a property table, `${env:NAME}` is plain text."""
        if reference[1] == "secret":
            return self._look_up(reference)
        return reference[0]
