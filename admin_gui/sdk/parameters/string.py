"""The parameter type for text."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Literal, Unpack

from admin_gui.sdk.errors import FaultyMetadata, InvalidValue
from admin_gui.sdk.parameters.base import Options, Parameter, parameter_type


@parameter_type
class String(Parameter):
    """Takes text. A `secret` is masked and stored encrypted.

    `pattern` is a regular expression for the whole text, and `pattern_words` says what that wants,
    such as "a time such as 02:30". With `names`, the text is a list of the names of files or of
    fields, and one that matches nothing is flagged. With `has_choices`, the type's `list_choices`
    offers values for it.
    """

    kind = "string"
    own_arguments = ("secret", "multiline", "pattern", "pattern_words", "names", "has_choices")
    is_text = True

    def __init__(
        self,
        key: str,
        label: str | None = None,
        *,
        secret: bool = False,
        multiline: bool = False,
        pattern: str | None = None,
        pattern_words: str = "",
        names: Literal["files", "fields"] | None = None,
        has_choices: bool = False,
        **options: Unpack[Options],
    ) -> None:
        self.secret = secret
        self.multiline = multiline
        self.pattern = pattern
        self.pattern_words = pattern_words
        self.names = names
        self.has_choices = has_choices
        super().__init__(key, label, **options)

    def check_arguments(self) -> None:
        """Refuses a pattern that is no regular expression, and an unknown kind of names."""
        if not isinstance(self.pattern, str | None):
            raise FaultyMetadata("the pattern must be given as text.")
        if not isinstance(self.pattern_words, str):
            raise FaultyMetadata("pattern_words must be text.")
        if self.has_choices and (self.secret or self.multiline):
            raise FaultyMetadata("only one line that is no secret can have choices.")
        if self.names not in (None, "files", "fields"):
            raise FaultyMetadata('names must be "files" or "fields".')
        try:
            re.compile(self.pattern or "")
        except re.error as error:
            raise FaultyMetadata(f"the pattern is not a regular expression ({error}).") from None

    def reference_words(self) -> str:
        """Tells a secret from other text."""
        return "secret" if self.secret else self.kind

    @property
    def field_kind(self) -> str:
        """Gives a secret, and a text of several lines, a field of its own."""
        if self.secret:
            return "secret"
        if self.multiline:
            return "multiline"
        return self.kind

    @property
    def takes_any_text(self) -> bool:
        """Says whether there is no pattern."""
        return not self.pattern

    def _blank(self, text: str | None) -> str | None:
        return text

    def _parse(self, text: str, folder: Path | None) -> str:
        if not self.pattern or re.fullmatch(self.pattern, text):
            return text
        if self.pattern_words:
            raise InvalidValue(f"Must be {self.pattern_words}.")
        raise InvalidValue(f"Must match the pattern {self.pattern}")
