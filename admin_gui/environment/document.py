"""Edits context.xml in place, so that comments, order and all that we do not know stay."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from pathlib import Path

from lxml import etree

from admin_gui.environment import xml_file, xml_layout
from admin_gui.environment.context import KINDS, package_form, read_context, text_of
from admin_gui.model.entries import Context, Entry, folded, valid_name
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.parameters import Rows, Stored

#: A new element goes after the last one with its own tag or an earlier one.
_ORDER = ["Parameter", "Package", "Source", "Target"]


class Document:
    """The text of a context.xml. Entries go by name, and the empty name is the environment's."""

    def __init__(self, data: bytes, path: Path) -> None:
        self.original = data
        self.path = path
        self._root = xml_file.parse(data, path)
        #: The tree as it was before the first edit; None until then.
        self._untouched: bytes | None = None
        self._by_name: dict[str, etree._Element] | None = None

    def context(self) -> Context:
        """Returns what the document says. Raises `AdminError`."""
        return read_context(self._root, self.path)

    def text(self) -> str:
        """Returns the document as text."""
        return xml_file.decode(self.to_bytes(), self._root)

    def to_bytes(self) -> bytes:
        """Returns the file's content: with no change, the very bytes that were read."""
        if self._untouched is None or self._untouched == etree.tostring(self._root):
            return self.original
        return xml_file.serialise(self._root, self.original, self.path)

    def set_attribute(self, name: str, attribute: str, text: str | None) -> None:
        """Sets an attribute of an entry. None removes it."""
        element = self._to_edit(name)
        if text is None:
            element.attrib.pop(attribute, "")
        else:
            element.set(attribute, text)
        if attribute == "name":
            self._by_name = None

    def update(self, name: str, settings: Mapping[str, Stored | None]) -> None:
        """Stores settings of one entry. None removes one."""
        element = self._to_edit(name)
        parameters = _children_by_name(element, "Parameter")
        for key, stored in settings.items():
            if key.startswith("@"):
                # An attribute holds no rows, so a standard table is a <Parameter name="@…">.
                text = stored if isinstance(stored, str) else None
                self.set_attribute(name, key[1:], text)
                stored = stored if isinstance(stored, list) and stored else None
            if stored is not None:
                if key not in parameters:
                    parameters[key] = _insert(element, etree.Element("Parameter", name=key))
                _fill(parameters[key], stored)
            elif key in parameters:
                xml_layout.remove(parameters[key])

    def add(self, entry: Entry) -> None:
        """Adds a source or target, with its settings."""
        identity = {
            "name": self.free(entry.name),
            "type": entry.type,
            "class": entry.class_name,
            "package": entry.package,
        }
        attributes = {key: text for key, text in identity.items() if text}
        element = etree.Element(entry.kind.title(), attributes)
        self._index()[folded(entry.name)] = _insert(self._to_edit(""), element)
        self.update(entry.name, entry.settings)

    def duplicate(self, name: str, new_name: str) -> None:
        """Puts a copy of a source or target right after it."""
        original = self._to_edit(name)
        element = copy.deepcopy(original)
        element.set("name", self.free(new_name))
        xml_layout.insert_after(original, element)
        self._index()[folded(new_name)] = element

    def adopt(self, other: Document, name: str, in_place_of: list[str]) -> None:
        """Takes an entry from another document, as it is written there."""
        element = copy.deepcopy(other._to_edit(name))
        if in_place_of:
            xml_layout.insert_after(self._to_edit(in_place_of[0]), element)
        else:
            _insert(self._to_edit(""), element)
        for old in in_place_of:
            self.remove(old)
        self._by_name = None

    def remove(self, name: str) -> None:
        """Removes a source or target."""
        xml_layout.remove(self._to_edit(name))
        del self._index()[folded(name)]

    def free(self, name: str) -> str:
        """Returns the name, if it is valid and no source or target has it. Raises `AdminError`."""
        name = valid_name(name)
        taken = self._index().get(folded(name))
        if taken is not None:
            raise AdminError(
                f'There is a {KINDS[taken.tag]} named "{taken.get("name")}" already. '
                "Choose another name."
            )
        return name

    def add_package(self, form: str, location: str) -> None:
        """Registers a package."""
        _insert(self._to_edit(""), etree.Element("Package", {form: location}))

    def change_packages(self, new_location: Callable[[str, str], str | None]) -> None:
        """Moves each package to `new_location(form, location)`, or removes it if that is None."""
        for element in list(self._to_edit("").iterchildren("Package")):
            form = package_form(element)
            location = new_location(form, element.get(form, "").strip())
            if location is None:
                xml_layout.remove(element)
            else:
                element.set(form, location)

    def _index(self) -> dict[str, etree._Element]:
        if self._by_name is None:
            elements = self._root.iterchildren(*KINDS)
            self._by_name = {folded(each.get("name", "")): each for each in elements}
        return self._by_name

    def _to_edit(self, name: str) -> etree._Element:
        """Returns an entry's element, having noted how the tree was before."""
        if self._untouched is None:
            self._untouched = etree.tostring(self._root)
        if not name:
            return self._root
        if folded(name) not in self._index():
            raise AdminError(f'{self.path} has no source or target named "{name}".')
        return self._index()[folded(name)]


def _children_by_name(parent: etree._Element, tag: str) -> dict[str, etree._Element]:
    return {child.get("name", "").strip(): child for child in parent.iterchildren(tag)}


def _insert(parent: etree._Element, element: etree._Element) -> etree._Element:
    """Puts an element after the last of its kind, and returns it."""
    tags = [element.tag]
    if element.tag in _ORDER:
        tags = _ORDER[: _ORDER.index(element.tag) + 1]
    last = next(parent.iterchildren(*tags, reversed=True), None)
    if last is None:
        xml_layout.insert_first(parent, element)
    else:
        xml_layout.insert_after(last, element)
    return element


def _fill(parameter: etree._Element, stored: Stored) -> None:
    if isinstance(stored, str):
        _fill_rows(parameter, [])
        _set_value(parameter, stored)
        return
    _fill_rows(parameter, stored)
    if stored:
        parameter.attrib.pop("value", "")
        _drop_text(parameter)
    else:
        _set_value(parameter, "")


def _set_value(element: etree._Element, text: str) -> None:
    if "value" not in element.attrib:
        if text and text == text_of(element):
            return
        _drop_text(element)
    element.set("value", text)


def _drop_text(element: etree._Element) -> None:
    """Removes the text between an element's tags.

    A value typed between the tags goes when it is replaced, since it may be a secret.
    """
    if not len(element) or (element.text or "").strip():
        element.text = None
    for child in element:
        if (child.tail or "").strip():
            child.tail = None


def _fill_rows(parameter: etree._Element, rows: Rows) -> None:
    elements = list(parameter.iterchildren("Row"))
    for spare in reversed(elements[len(rows) :]):
        xml_layout.remove(spare)
    for number, row in enumerate(rows):
        if number == len(elements):
            elements.append(_insert(parameter, etree.Element("Row")))
        _fill_cells(elements[number], row)


def _fill_cells(row_element: etree._Element, row: dict[str, str]) -> None:
    cells = _children_by_name(row_element, "Cell")
    for column in cells.keys() - row.keys():
        xml_layout.remove(cells[column])
    for column, text in row.items():
        if column not in cells:
            cells[column] = _insert(row_element, etree.Element("Cell", name=column))
        _set_value(cells[column], text)
