"""Edits context.xml in place, so that comments, order and all that we do not know stay as they are."""

from __future__ import annotations

import copy
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from lxml import etree

from admin_gui.environment import xml_file
from admin_gui.environment.context import KINDS, read_context, text_of
from admin_gui.model.entries import Context, Entry, folded, valid_name
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.parameters import Rows, Stored

_ORDER = ["Parameter", "Package", "Source", "Target"]


class Document:
    def __init__(self, data: bytes, path: Path) -> None:
        self.original, self.path = data, path
        self._root = xml_file.parse(data, path)
        self._untouched: bytes | None = None
        self._by_name: dict[str, etree._Element] | None = None

    def context(self) -> Context:
        return read_context(self._root, self.path)

    def text(self) -> str:
        return xml_file.decode(self.to_bytes(), self._root)

    def to_bytes(self) -> bytes:
        """With no change, the very bytes that were read."""
        if self._untouched is None or self._untouched == etree.tostring(self._root):
            return self.original
        return xml_file.serialise(self._root, self.original, self.path)

    def set_attribute(self, name: str, attribute: str, text: str | None) -> None:
        """On the entry called `name`; the empty name is the environment."""
        element = self._element(name)
        if text is None:
            element.attrib.pop(attribute, "")
        else:
            element.set(attribute, text)
        if attribute == "name":
            self._by_name = None

    def update(self, name: str, settings: Mapping[str, Stored | None]) -> None:
        """Store settings of one entry. None removes one."""
        element = self._element(name)
        parameters = {
            each.get("name", "").strip(): each for each in element.iterchildren("Parameter")
        }
        for key, stored in settings.items():
            if key.startswith("@"):
                self.set_attribute(name, key[1:], None if stored is None else str(stored))
            elif stored is not None:
                parameter = parameters.get(key)
                _fill(
                    _insert(element, etree.Element("Parameter", name=key))
                    if parameter is None
                    else parameter,
                    stored,
                )
            elif key in parameters:
                _remove(parameters[key])

    def add(self, entry: Entry) -> None:
        identity = {"name": self.free(entry.name), "type": entry.type, "class": entry.class_name}
        identity["package"] = entry.package
        element = etree.Element(
            entry.kind.title(), {key: text for key, text in identity.items() if text}
        )
        self._index()[folded(entry.name)] = _insert(self._element(""), element)
        self.update(entry.name, entry.settings)

    def duplicate(self, name: str, new_name: str) -> None:
        element = copy.deepcopy(self._element(name))
        element.set("name", self.free(new_name))
        self._index()[folded(new_name)] = _insert(self._root, element, after=self._element(name))

    def adopt(self, other: Document, name: str, in_place_of: list[str]) -> None:
        """Take an entry from another document, as it is written there."""
        element = copy.deepcopy(other._element(name))
        _insert(
            self._element(""), element, after=self._element(in_place_of[0]) if in_place_of else None
        )
        for old in in_place_of:
            self.remove(old)
        self._by_name = None

    def remove(self, name: str) -> None:
        _remove(self._element(name))
        del self._index()[folded(name)]

    def free(self, name: str) -> str:
        """The name, if it is valid and no source or target has it."""
        taken = self._index().get(folded(name := valid_name(name)))
        if taken is not None:
            raise AdminError(
                f'There is a {KINDS[taken.tag]} named "{taken.get("name")}" already. Choose another name.'
            )
        return name

    def add_package(self, form: str, location: str) -> None:
        _insert(self._element(""), etree.Element("Package", {form: location}))

    def change_packages(self, new_location: Callable[[str, str], str | None]) -> None:
        """Give each package the location that `new_location(form, location)` says, or with None remove it."""
        for element in list(self._element("").iterchildren("Package")):
            form = "distribution" if "distribution" in element.attrib else "path"
            location = new_location(form, element.get(form, "").strip())
            if location is None:
                _remove(element)
            else:
                element.set(form, location)

    def _index(self) -> dict[str, etree._Element]:
        if self._by_name is None:
            self._by_name = {
                folded(each.get("name", "")): each for each in self._root.iterchildren(*KINDS)
            }
        return self._by_name

    def _element(self, name: str) -> etree._Element:
        if self._untouched is None:
            self._untouched = etree.tostring(self._root)
        if name and folded(name) not in self._index():
            raise AdminError(f'{self.path} has no source or target named "{name}".')
        return self._index()[folded(name)] if name else self._root


def _fill(element: etree._Element, stored: Stored) -> None:
    _fill_rows(element, stored if isinstance(stored, list) else [])
    if stored and isinstance(stored, list):
        element.attrib.pop("value", "")
        _drop_text(element)
    else:
        _set_value(element, stored if isinstance(stored, str) else "")


def _set_value(element: etree._Element, text: str) -> None:
    if "value" not in element.attrib:
        if text and text == text_of(element):
            return
        _drop_text(element)
    element.set("value", text)


def _drop_text(element: etree._Element) -> None:
    """A value typed between the tags goes when it is replaced, since it may be a secret."""
    if not len(element) or (element.text or "").strip():
        element.text = None
    for child in element:
        if (child.tail or "").strip():
            child.tail = None


def _fill_rows(parameter: etree._Element, rows: Rows) -> None:
    elements = list(parameter.iterchildren("Row"))
    for spare in reversed(elements[len(rows) :]):
        _remove(spare)
    for number, row in enumerate(rows):
        if number == len(elements):
            elements.append(
                _insert(parameter, etree.Element("Row"), elements[-1] if elements else None)
            )
        cells = {
            cell.get("name", "").strip(): cell for cell in elements[number].iterchildren("Cell")
        }
        for column in cells.keys() - row.keys():
            _remove(cells[column])
        for column, text in row.items():
            if column not in cells:
                cells[column] = _insert(elements[number], etree.Element("Cell", name=column))
            _set_value(cells[column], text)


def _indent(element: etree._Element) -> str:
    """The line break and the spaces before an element."""
    previous, parent = element.getprevious(), element.getparent()
    if parent is None:
        return "\n"
    found = re.search(r"\n[ \t]*\Z", (parent.text if previous is None else previous.tail) or "")
    return found[0] if found else _indent(parent) + "  "


def _comment_beside(element: etree._Element) -> etree._Element | None:
    """A comment at the end of the element's line, which stays on that line."""
    following = element.getnext()
    is_comment = following is not None and not isinstance(following.tag, str)
    return following if is_comment and "\n" not in (element.tail or "") else None


def _insert(
    parent: etree._Element, element: etree._Element, after: etree._Element | None = None
) -> etree._Element:
    """Put an element after the last of its kind, indented as its neighbours are."""
    if after is None:
        earlier = (
            _ORDER[: _ORDER.index(element.tag) + 1] if element.tag in _ORDER else [element.tag]
        )
        after = next(parent.iterchildren(*earlier, reversed=True), None)
    if after is None:
        inner = _indent(parent[0]) if len(parent) else _indent(parent) + "  "
        element.tail = parent.text if len(parent) else _indent(parent)
        parent.text = inner if len(parent) else (parent.text or "").rstrip() + inner
        parent.insert(0, element)
        return element
    inner = _indent(after)
    if (comment := _comment_beside(after)) is not None:
        after = comment
    tail, after.tail = after.tail, inner
    after.addnext(element)
    after.tail, element.tail = inner, tail
    return element


def _remove(element: etree._Element) -> None:
    previous, parent = element.getprevious(), element.getparent()
    assert parent is not None
    before, after = (parent.text if previous is None else previous.tail) or "", element.tail or ""
    before = (
        before.rstrip() + after if _comment_beside(element) is None else before + after.lstrip()
    )
    parent.remove(element)
    if previous is not None:
        previous.tail = before
    else:
        parent.text = before if len(parent) or before.strip() else None
