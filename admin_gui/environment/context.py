"""What context.xml says, as plain data.

An entry's *settings* are its parameters by key, and its attributes under `@` and their name: `@description`.
The environment's own settings are an entry too, whose name is empty.
"""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from lxml import etree

from admin_gui.model.entries import Context, Entry, folded
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.parameters import Rows, Stored

FORMAT_VERSION = 1
#: A built-in class is stored as this and its name, wherever its code lies.
BUILTIN_PREFIX = "builtin."
KINDS = {"Source": "source", "Target": "target"}
#: Attributes that say what an entry is, and so are not among its settings.
IDENTITY = ("name", "type", "class", "package", "formatVersion")

_TAGS = ("Package", "Source", "Target", "Parameter", "Row", "Cell")
_ATTRIBUTES = (
    *IDENTITY,
    "value",
    "path",
    "distribution",
    "description",
    "enabled",
    "source",
    "files",
    "subscriptions",
    "omit",
    "confirmedNames",
    "share",
    "sameOrigins",
    "valuesAsWritten",
    "populate",
    "insert",
    "update",
    "delete",
    "command",
    "startFrom",
    "callLimit",
    "timeLimit",
    "journalLimit",
    "protected",
)
_WELL_SPELT = frozenset(_ATTRIBUTES)
_SPELLINGS = {word.lower(): word for word in _TAGS}, {word.lower(): word for word in _ATTRIBUTES}


def read_context(root: etree._Element, path: Path) -> Context:
    """Raises `AdminError` with the line, for a file that is not ours, is newer, or is ambiguous."""
    try:
        return _context(root)
    except _Misread as error:
        element, message = error.args
        raise AdminError(f"{path}, line {element.sourceline}: {message}") from None


class _Misread(Exception):
    pass


def _context(root: etree._Element) -> Context:
    version = root.get("formatVersion", "").strip()
    if root.tag != "Context" or not version:
        raise _Misread(
            root, 'Not an environment of ours: it does not start with <Context formatVersion="1">.'
        )
    if version != str(FORMAT_VERSION):
        is_newer = version.isdecimal() and float(version) > FORMAT_VERSION
        cause = (
            "was written by a newer version. Upgrade this program to open it"
            if is_newer
            else "is unknown"
        )
        raise _Misread(root, f'formatVersion "{version}" {cause}.')
    context = Context(
        _required(root, "name"), Entry("environment", "", settings=_settings(root)), [], {}
    )
    for element in root.iterchildren("Package", *KINDS):
        if element.tag == "Package":
            form = "distribution" if "distribution" in element.attrib else "path"
            context.packages.append((form, _required(element, form)))
            continue
        kind, name, settings = KINDS[element.tag], _required(element, "name"), _settings(element)
        if (key := folded(name)) in context.entries:
            raise _Misread(element, f'{kind} "{name}" appears twice. Rename one of them.')
        get = element.get
        identity = (
            get("type", "").strip(),
            _class_name(get("class", "").strip()),
            get("package", "").strip(),
        )
        context.entries[key] = Entry(kind, name, *identity, settings)
    return context


def _class_name(stored: str) -> str:
    """Version 1 wrote the module of a built-in class, which now goes by its name alone."""
    if stored.startswith(("admin_gui.targets.", "admin_gui.readers.")):
        return BUILTIN_PREFIX + stored.rpartition(".")[2]
    return stored


def _required(element: etree._Element, attribute: str) -> str:
    text = element.get(attribute, "").strip()
    if not text:
        raise _Misread(element, f'<{element.tag}> needs {attribute}="…".')
    return text


def _settings(element: etree._Element) -> dict[str, Stored]:
    attributes: list[tuple[str, str]] = element.items()  # type: ignore[assignment]
    if not _WELL_SPELT.issuperset(element.keys()):
        _refuse_misspelling(element, element.keys(), _SPELLINGS[1])
    settings: dict[str, Stored] = {
        "@" + key: text for key, text in attributes if key not in IDENTITY
    }
    for child in element:
        if child.tag != "Parameter":
            _refuse_misspelling(child, [child.tag], _SPELLINGS[0])
            continue
        key = _required(child, "name")
        if key in settings:
            raise _Misread(child, f'the parameter "{key}" appears twice. Remove one of them.')
        settings[key] = (_rows(child) if len(child) else None) or text_of(child)
    return settings


def _rows(parameter: etree._Element) -> Rows:
    for inner in parameter.iterdescendants("*"):
        _refuse_misspelling(inner, [inner.tag], _SPELLINGS[0])
    rows = parameter.iterchildren("Row")
    return [
        {_required(cell, "name"): text_of(cell) for cell in row.iterchildren("Cell")}
        for row in rows
    ]


def text_of(element: etree._Element) -> str:
    """The value of a parameter or a cell, which may be typed between its tags."""
    text = element.get("value")
    if text is None:
        _refuse_misspelling(element, element.keys(), _SPELLINGS[1])
        return str(element.xpath("string()")).strip()
    return text


def _refuse_misspelling(
    element: etree._Element, words: Iterable[str | bytes], known: dict[str, str]
) -> None:
    """What is unknown is kept and passed over, so a slip in letter case would silently switch a setting off."""
    for word in map(str, words):
        if known.get(word.lower(), word) != word:
            raise _Misread(
                element, f'XML minds letter case: write "{known[word.lower()]}", not "{word}".'
            )
