"""The parameter types.

A setting is *stored* as text, or for a table as rows of text, and a target gets it as a typed *value*. Each class
here turns one into the other and rejects what does not fit, with a reason. `None` stands for "not stored", which
gives the default; the empty text is something else, a field that the user cleared.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any, ClassVar, Literal, TypeAlias, TypedDict, Unpack

from admin_gui.sdk.errors import FaultyMetadata, InvalidValue, WrongKind

Rows: TypeAlias = list[dict[str, str]]
Stored: TypeAlias = str | Rows

#: Stored by a promotion in the place of a value that stayed behind, so that the default does not take over unseen.
TO_ENTER = "${enter}"


class Options(TypedDict, total=False):
    """The keyword arguments that every parameter takes."""

    default: Any
    required: bool
    help: str
    visible_when: Mapping[str, Any] | None
    per_environment: bool | None
    formerly: str | Sequence[str]


class Parameter:
    """One setting of a target or source.

    `formerly` is the key, or the keys, that it had in earlier versions of its package. A value that is stored under
    one of those is this parameter's.
    """

    kind: ClassVar[str]
    secret = False

    def __init__(
        self,
        key: str,
        label: str | None = None,
        *,
        default: Any = None,
        required: bool = False,
        help: str = "",
        visible_when: Mapping[str, Any] | None = None,
        per_environment: bool | None = None,
        formerly: str | Sequence[str] = (),
    ) -> None:
        self.key = key
        #: The former keys. Where several are stored, the first counts.
        self.formerly: list[Any] = (
            list(formerly) if isinstance(formerly, list | tuple) else [formerly]
        )
        self.label = key if label is None else label
        self.required = required
        self.help = help
        self.visible_when = visible_when or {}
        self.per_environment = (
            self.secret or isinstance(self, File) if per_environment is None else per_environment
        )
        try:
            #: The default in its stored form.
            self.default: Stored | None = None if default is None else self.store(default)
        except InvalidValue as error:
            raise FaultyMetadata(f'"{key}": the default is not allowed. {error}') from None

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.key!r}, {self.label!r})"

    def store(self, value: Any) -> Stored:
        """The stored form of a value."""
        return _text(value)

    def value(self, stored: Stored | None, folder: Path | None = None) -> Any:
        """What the target gets. A relative path counts from `folder`. Raises `InvalidValue`."""
        if stored is None:
            stored = self.default
        if isinstance(stored, list):
            raise WrongKind("Takes one value, not a table.")
        if stored == TO_ENTER:
            raise InvalidValue(
                "Its value was not promoted. Enter this environment's own, or reset it to the default."
            )
        if stored is None or not stored.strip():
            if self.required:
                raise InvalidValue("Required.")
            return self._blank(stored)
        return self._parse(stored, folder)

    def _blank(self, text: str | None) -> Any:
        return None

    def _parse(self, text: str, folder: Path | None) -> Any:
        raise NotImplementedError


class String(Parameter):
    """Text. A `secret` is masked and stored encrypted; `pattern` is a regular expression for the whole text.

    With `names`, the text is a list of the names of files or of fields, and one that matches nothing is flagged.
    """

    kind = "string"

    def __init__(
        self,
        key: str,
        label: str | None = None,
        *,
        secret: bool = False,
        multiline: bool = False,
        pattern: str | None = None,
        names: Literal["files", "fields"] | None = None,
        **options: Unpack[Options],
    ) -> None:
        self.secret = secret
        self.multiline = multiline
        self.pattern = pattern
        self.names = names
        super().__init__(key, label, **options)

    def _blank(self, text: str | None) -> str | None:
        return text

    def _parse(self, text: str, folder: Path | None) -> str:
        if self.pattern and not re.fullmatch(self.pattern, text):
            raise InvalidValue(f"Must match the pattern {self.pattern}")
        return text


_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,4})?", re.ASCII)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}", re.ASCII)


class Number(Parameter):
    """An exact number of any size: an `int`, or a `Decimal` when there is a fraction."""

    kind = "number"

    def __init__(
        self,
        key: str,
        label: str | None = None,
        *,
        minimum: int | float | Decimal | str | None = None,
        maximum: int | float | Decimal | str | None = None,
        whole: bool = False,
        **options: Unpack[Options],
    ) -> None:
        self.minimum = None if minimum is None else _text(minimum)
        self.maximum = None if maximum is None else _text(maximum)
        self.whole = whole
        super().__init__(key, label, **options)

    @staticmethod
    def refuse_thousands_point(text: str) -> None:
        """Refuse `1.000`, which is a thousand where fractions are written with a comma."""
        text = text.strip()
        if _THOUSANDS.fullmatch(text):
            raise WrongKind(
                f"{text} is ambiguous. Write {text.replace('.', '')}, or {text}0 for a fraction."
            )

    def _parse(self, text: str, folder: Path | None) -> int | Decimal:
        text = text.strip()
        if not _NUMBER.fullmatch(text):
            if re.fullmatch(r"[+-]?[\d.,' ]*\d", text):
                if self.whole:
                    raise WrongKind("Must be a whole number, with no separator between thousands.")
                raise WrongKind(
                    "Write a fraction with a point, and no separator between thousands."
                )
            raise WrongKind("Must be a number.")
        if self.whole:
            self.refuse_thousands_point(text)
        number = Decimal(text)
        is_whole = number == number.to_integral_value()
        if self.whole and not is_whole:
            raise InvalidValue("Must be a whole number.")
        if self.minimum is not None and number < Decimal(self.minimum):
            raise InvalidValue(f"Must be at least {self.minimum}.")
        if self.maximum is not None and number > Decimal(self.maximum):
            raise InvalidValue(f"Must be at most {self.maximum}.")
        return int(number) if is_whole else number


_TRUTH = dict.fromkeys(["true", "yes", "on", "1"], True) | dict.fromkeys(
    ["false", "no", "off", "0"], False
)


class Boolean(Parameter):
    """A check box. With no default it is off."""

    kind = "boolean"

    def __init__(self, key: str, label: str | None = None, **options: Unpack[Options]) -> None:
        super().__init__(key, label, **options)
        if self.default is None:
            self.default = "false"

    def _blank(self, text: str | None) -> bool:
        return False

    def _parse(self, text: str, folder: Path | None) -> bool:
        try:
            return _TRUTH[text.strip().lower()]
        except KeyError:
            raise WrongKind("Must be true or false.") from None


class File(Parameter):
    """A file's path. The target gets an absolute `Path`."""

    kind = "file"

    def _parse(self, text: str, folder: Path | None) -> Path:
        return Path(os.path.abspath(os.path.join(folder or "", os.path.expanduser(text))))


class Directory(File):
    """A folder's path. The target gets an absolute `Path`."""

    kind = "directory"


class Choice(Parameter):
    """One of `options`: texts, `(value, label)` pairs, or a dict from value to label."""

    kind = "choice"

    def __init__(
        self,
        key: str,
        label: str | None,
        options: Iterable[Any] | Mapping[Any, str],
        **more: Unpack[Options],
    ) -> None:
        if isinstance(options, str):
            raise TypeError(f'the options of "{key}" must be a list, not one text')
        given = options.items() if isinstance(options, Mapping) else options
        pairs = (
            option if isinstance(option, tuple | list) else (option, option) for option in given
        )
        #: From each stored value to its label.
        self.options = {_text(value): _text(title) for value, title in pairs}
        super().__init__(key, label, **more)

    def _parse(self, text: str, folder: Path | None) -> str:
        if text in self.options:
            return text
        alike = [option for option in self.options if option.casefold() == text.strip().casefold()]
        if len(alike) != 1:
            raise InvalidValue(
                f'"{text}" is not one of the options: {", ".join(filter(None, self.options)) or "none"}.'
            )
        return alike[0]


class Table(Parameter):
    """Rows whose `columns` are parameters. The target gets a list of dicts."""

    kind = "table"

    def __init__(
        self, key: str, label: str | None, columns: Sequence[Parameter], **options: Unpack[Options]
    ) -> None:
        self.columns = list(columns)
        super().__init__(key, label, **options)

    def store(self, value: Any) -> Rows:
        """Takes a list of dicts, or the same as JSON text."""
        if isinstance(value, str):
            try:
                value = json.loads(value or "[]", parse_float=str, parse_int=str)
            except (ValueError, RecursionError) as error:
                raise WrongKind(f"Must be a JSON list of objects ({error}).") from None
        if not isinstance(value, list | tuple) or not all(
            isinstance(row, Mapping) for row in value
        ):
            raise WrongKind('Must be a list of rows, such as [{"column": "text"}].')
        if any(isinstance(cell, list | dict) for row in value for cell in row.values()):
            raise WrongKind("A cell takes one value, not a list or an object.")
        return [
            {key: _text(cell) for key, cell in row.items() if cell is not None} for row in value
        ]

    def rows(self, stored: Stored | None) -> Rows:
        """The rows of text that are in force."""
        stored = self.default if stored is None else stored
        return stored if isinstance(stored, list) else self.store(stored or "")

    def value(self, stored: Stored | None, folder: Path | None = None) -> list[dict[str, Any]]:
        rows = self.rows(stored)
        if self.required and not rows:
            raise InvalidValue("Needs at least one row.")
        values: list[dict[str, Any]] = [{} for _ in rows]
        for number, row in enumerate(rows):
            for column in self.columns:
                try:
                    values[number][column.key] = column.value(row.get(column.key), folder)
                except InvalidValue as error:
                    raise type(error)(f"Row {number + 1}, {column.label}: {error}") from None
        return values


class Group:
    """Parameters under one heading. Groups may nest; the target gets their values flattened."""

    kind = "group"

    def __init__(self, label: str, parameters: Sequence[Parameter | Group]) -> None:
        self.label = label
        self.parameters = parameters


Layout: TypeAlias = Sequence[Parameter | Group]


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float | Decimal):
        return format(Decimal(repr(value) if isinstance(value, float) else value), "f")
    return str(value)
