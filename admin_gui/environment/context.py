"""Reads what context.xml says into plain data.

An entry's *settings* are its parameters by key, and its attributes under `@` and their name:
`@description`. The environment's own settings are an entry too, whose name is empty.
"""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from lxml import etree

from admin_gui.environment.xml_file import MalformedXml
from admin_gui.model.entries import Context, Entry, Kind, folded
from admin_gui.sdk.parameters import Rows, Stored

FORMAT_VERSION = 1
#: A built-in class is stored as this and its name, wherever its code lies.
BUILTIN_PREFIX = "builtin."
KINDS = {"Source": Kind.SOURCE, "Target": Kind.TARGET}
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
    "cutTimes",
    "populate",
    "insert",
    "update",
    "delete",
    "command",
    "startFrom",
    "verifyAt",
    "callLimit",
    "timeLimit",
    "journalLimit",
    "alertLag",
    "metricsAddress",
    "expectEvery",
    "protected",
)
_WELL_SPELT = frozenset(_ATTRIBUTES)
_TAG_SPELLINGS = {word.lower(): word for word in _TAGS}
_ATTRIBUTE_SPELLINGS = {word.lower(): word for word in _ATTRIBUTES}


class _FaultyElement(Exception):
    def __init__(self, element: etree._Element, message: str) -> None:
        super().__init__(message)
        self.line: int = getattr(element, "sourceline", None) or 1


def read_context(root: etree._Element, path: Path) -> Context:
    """Returns what a parsed file says.

    Raises `MalformedXml` for a file that is not ours, is newer, or is ambiguous.
    """
    try:
        _refuse_other_format(root)
        return _context(root)
    except _FaultyElement as error:
        raise MalformedXml(path, error.line, str(error)) from None


def package_form(element: etree._Element) -> str:
    """Returns the attribute in which a <Package> has its location."""
    return "distribution" if "distribution" in element.attrib else "path"


def _refuse_other_format(root: etree._Element) -> None:
    version = root.get("formatVersion", "").strip()
    if root.tag != "Context" or not version:
        raise _FaultyElement(
            root, 'Not an environment of ours: it does not start with <Context formatVersion="1">.'
        )
    if version == str(FORMAT_VERSION):
        return
    cause = "is unknown"
    if version.isdecimal() and float(version) > FORMAT_VERSION:
        cause = "was written by a newer version. Upgrade this program to open it"
    raise _FaultyElement(root, f'formatVersion "{version}" {cause}.')


def _context(root: etree._Element) -> Context:
    name = _required(root, "name")
    own = Entry(Kind.ENVIRONMENT, "", settings=_settings(root))
    context = Context(name, own, [], {})
    for element in root.iterchildren("Package", *KINDS):
        if element.tag == "Package":
            form = package_form(element)
            context.packages.append((form, _required(element, form)))
            continue
        entry = _entry(element)
        key = folded(entry.name)
        if key in context.entries:
            message = f'{entry.kind} "{entry.name}" appears twice. Rename one of them.'
            raise _FaultyElement(element, message)
        context.entries[key] = entry
    return context


def _entry(element: etree._Element) -> Entry:
    return Entry(
        kind=KINDS[element.tag],
        name=_required(element, "name"),
        type=element.get("type", "").strip(),
        class_name=_class_name(element.get("class", "").strip()),
        package=element.get("package", "").strip(),
        settings=_settings(element),
    )


def _class_name(stored: str) -> str:
    """Returns a stored class's name in today's form.

    Version 1 wrote the module of a built-in class, which now goes by its name alone.
    """
    if stored.startswith(("admin_gui.targets.", "admin_gui.readers.")):
        return BUILTIN_PREFIX + stored.rpartition(".")[2]
    return stored


def _required(element: etree._Element, attribute: str) -> str:
    text = element.get(attribute, "").strip()
    if not text:
        raise _FaultyElement(element, f'<{element.tag}> needs {attribute}="…".')
    return text


def _settings(element: etree._Element) -> dict[str, Stored]:
    if not _WELL_SPELT.issuperset(element.keys()):
        _refuse_misspelling(element, element.keys(), _ATTRIBUTE_SPELLINGS)
    settings: dict[str, Stored] = {
        f"@{key!s}": str(text) for key, text in element.items() if key not in IDENTITY
    }
    for child in element:
        if child.tag != "Parameter":
            _refuse_misspelling(child, [child.tag], _TAG_SPELLINGS)
            continue
        key = _required(child, "name")
        if key in settings:
            raise _FaultyElement(child, f'the parameter "{key}" appears twice. Remove one of them.')
        rows = _rows(child) if len(child) else []
        settings[key] = rows or text_of(child)
    return settings


def _rows(parameter: etree._Element) -> Rows:
    for inner in parameter.iterdescendants("*"):
        _refuse_misspelling(inner, [inner.tag], _TAG_SPELLINGS)
    rows = parameter.iterchildren("Row")
    return [
        {_required(cell, "name"): text_of(cell) for cell in row.iterchildren("Cell")}
        for row in rows
    ]


def text_of(element: etree._Element) -> str:
    """Returns the value of a parameter or a cell, which may be typed between its tags."""
    text = element.get("value")
    if text is None:
        _refuse_misspelling(element, element.keys(), _ATTRIBUTE_SPELLINGS)
        return str(element.xpath("string()")).strip()
    return text


def _refuse_misspelling(
    element: etree._Element, words: Iterable[str | bytes], known: dict[str, str]
) -> None:
    """Refuses a word that differs from a known one only in letter case.

    What is unknown is passed over, so a slip in letter case would switch a setting off.
    """
    for word in map(str, words):
        right = known.get(word.lower(), word)
        if right != word:
            raise _FaultyElement(element, f'XML minds letter case: write "{right}", not "{word}".')
