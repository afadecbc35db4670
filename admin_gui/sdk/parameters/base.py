"""What every parameter type has, and what each may override."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any, ClassVar, Self, TypeAlias, TypedDict, TypeVar

from admin_gui.sdk.errors import FaultyMetadata, InvalidValue, WrongKind

Rows: TypeAlias = list[dict[str, str]]
Stored: TypeAlias = str | Rows

#: Stored by a promotion for a value that stayed behind, so that no default takes over unseen.
TO_ENTER = "${enter}"


class Options(TypedDict, total=False):
    """These are the keyword arguments that every parameter takes."""

    default: Any
    required: bool
    help: str
    visible_when: Mapping[str, Any] | None
    per_environment: bool | None
    destination: bool
    formerly: str | Sequence[str]


class Parameter:
    """Describes one setting of a target or source.

    `formerly` is the key, or the keys, that it had in earlier versions of its package. A value that
    is stored under one of those is this parameter's.

    A type needs only a `kind` and `_parse`. All else here has an answer that suits one plain value.
    """

    #: The type's name in a description.
    kind: ClassVar[str]
    #: The constructor's arguments beyond `Options`. Each is kept in an attribute of that name.
    own_arguments: ClassVar[tuple[str, ...]] = ()
    #: Whether it holds rows, whose cells `columns` describes.
    is_table: ClassVar[bool] = False
    #: Whether it names a file or a folder, which is stored relative to the environment's.
    is_path: ClassVar[bool] = False
    #: Whether it holds free text, which may be an address and have a password in it.
    is_text: ClassVar[bool] = False
    #: Whether it says how much, and not what or where.
    is_amount: ClassVar[bool] = False
    #: What a table's cell holds once it has been cleared.
    cleared: ClassVar[str] = ""

    #: Whether it is masked, and stored encrypted.
    secret = False
    #: Whether its text may have several lines.
    multiline = False
    #: "files" or "fields", if its text is a list of such names.
    names: str | None = None
    #: Whether its type's `list_choices` offers values for it.
    has_choices = False
    #: The parameters of a table's cells.
    columns: Sequence[Parameter] = ()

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
        destination: bool = False,
        formerly: str | Sequence[str] = (),
    ) -> None:
        self.key = key
        self.label = key if label is None else label
        self.required = required
        self.help = help
        self.visible_when = visible_when or {}
        if per_environment is None:
            per_environment = self.secret or self.is_path
        self.per_environment = per_environment
        #: Whether it says where a target's data lies, so that a change calls for a load.
        self.destination = destination
        #: The former keys. Where several are stored, the first counts.
        self.formerly: list[Any] = [formerly]
        if isinstance(formerly, list | tuple):
            self.formerly = list(formerly)
        #: The default in its stored form.
        self.default: Stored | None = None
        if default is not None:
            try:
                self.default = self.store(default)
            except InvalidValue as error:
                raise FaultyMetadata(f'"{key}": the default is not allowed. {error}') from None

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.key!r}, {self.label!r})"

    # The declaration

    def check_arguments(self) -> None:
        """Raises `FaultyMetadata` if the author gave one of `own_arguments` wrongly."""

    def describe(self) -> dict[str, Any]:
        """Returns the kind and the constructor's arguments, as data that JSON can hold."""
        described: dict[str, Any] = {"kind": self.kind}
        for name in ("key", "label", *Options.__annotations__, *self.own_arguments):
            described[name] = getattr(self, name)
        described["visible_when"] = {
            key: [_as_flag_or_text(wanted) for wanted in alternatives]
            for key, alternatives in self.conditions().items()
        }
        return described

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> Self:
        """Makes the parameter again from the arguments that `describe` gave."""
        return cls(**arguments)

    def conditions(self) -> dict[str, list[Any]]:
        """Returns, for each key in `visible_when`, the values that make this parameter apply."""
        conditions = {}
        for key, wanted in self.visible_when.items():
            if isinstance(wanted, list | tuple | set | frozenset):
                conditions[key] = list(wanted)
            else:
                conditions[key] = [wanted]
        return conditions

    def reference_words(self) -> str:
        """Says what the parameter takes, in Markdown, for the reference of types."""
        return self.kind

    @property
    def field_kind(self) -> str:
        """Names the field that edits it in the window."""
        return self.kind

    # Between the stored form and the value

    def store(self, value: Any) -> Stored:
        """Returns the stored form of a value."""
        return as_text(value)

    def value(self, stored: Stored | None, folder: Path | None = None) -> Any:
        """Returns what the target gets, or raises `InvalidValue`. Paths count from `folder`."""
        if stored is None:
            stored = self.default
        if isinstance(stored, list):
            raise WrongKind("Takes one value, not a table.")
        if stored == TO_ENTER:
            raise InvalidValue(
                "Its value was not promoted. "
                "Enter this environment's own, or reset it to the default."
            )
        if stored is None or not stored.strip():
            if self.required:
                raise InvalidValue("Required.")
            return self._blank(stored)
        return self._parse(stored, folder)

    def rows(self, stored: Stored | None) -> Rows:
        """Returns the rows of text that are in force. Only a table has any."""
        return []

    @property
    def takes_any_text(self) -> bool:
        """Says whether every text is valid, so that a long column need not be parsed."""
        return False

    def _blank(self, text: str | None) -> Any:
        """Returns the value of an optional setting that is unset, or holds only spaces."""
        return None

    def _parse(self, text: str, folder: Path | None) -> Any:
        """Returns the value of a text that is not blank.

        It raises `WrongKind` for a text that must not be saved, and `InvalidValue` for one that
        may be saved and then shows in Problems.
        """
        raise NotImplementedError

    # Between the stored form and the user

    def from_command(self, text: str) -> Stored:
        """Returns what to store for the text of a command's `KEY=VALUE`."""
        return text

    def from_spreadsheet(self, text: str) -> str:
        """Returns what to store for a text that was pasted into a cell."""
        return text

    def refuse_thousands_point(self, text: str) -> None:
        """Raises `WrongKind` if the text means something else where 1.000 is a thousand."""

    def caption(self, text: str) -> str:
        """Returns the words in which a stored text is shown to the user."""
        return text


ParameterT = TypeVar("ParameterT", bound=Parameter)

#: The class of each kind.
PARAMETER_TYPES: dict[str, type[Parameter]] = {}


def parameter_type(type_class: type[ParameterT]) -> type[ParameterT]:
    """Makes a class known by its kind, so that another process can rebuild its parameters."""
    PARAMETER_TYPES[type_class.kind] = type_class
    return type_class


def rebuild_parameter(described: Mapping[str, Any]) -> Parameter:
    """Makes a parameter from what its `describe` returned."""
    arguments = dict(described)
    kind = arguments.pop("kind")
    if kind not in PARAMETER_TYPES:
        raise FaultyMetadata(f'"{arguments["key"]}": there is no parameter type "{kind}".')
    return PARAMETER_TYPES[kind].from_arguments(arguments)


def as_text(value: Any) -> str:
    """Returns a plain value as it is stored: `true`, or a number without an exponent."""
    if type(value) is str:
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        value = Decimal(repr(value))
    if isinstance(value, int | Decimal):
        return format(Decimal(value), "f")
    return str(value)


def is_literal(text: str) -> bool:
    """Says whether a text can be parsed now: it is not blank, and refers to nothing."""
    return bool(text.strip()) and "${" not in text


def _as_flag_or_text(wanted: object) -> bool | str:
    return wanted if isinstance(wanted, bool) else str(wanted)
