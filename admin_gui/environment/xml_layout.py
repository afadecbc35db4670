"""Inserts and removes XML elements so that the lines around them look as they did."""

from __future__ import annotations

import re

from lxml import etree

_INDENT = "  "
_LAST_INDENTATION = re.compile(r"\n[ \t]*\Z")


def insert_first(parent: etree._Element, element: etree._Element) -> None:
    """Makes an element the first child, indented as the others are."""
    if len(parent):
        indentation = _indentation(parent[0])
        element.tail = parent.text
        parent.text = indentation
    else:
        element.tail = _indentation(parent)
        parent.text = (parent.text or "").rstrip() + _indentation(parent) + _INDENT
    parent.insert(0, element)


def insert_after(sibling: etree._Element, element: etree._Element) -> None:
    """Puts an element on the line after another, indented as that is."""
    indentation = _indentation(sibling)
    comment = _comment_beside(sibling)
    end_of_line = sibling if comment is None else comment
    tail = end_of_line.tail
    end_of_line.tail = indentation
    end_of_line.addnext(element)
    end_of_line.tail = indentation  # some versions of lxml move the tail behind the new element
    element.tail = tail


def remove(element: etree._Element) -> None:
    """Removes an element with its line. A comment on that line stays."""
    parent = element.getparent()
    assert parent is not None
    previous = element.getprevious()
    before = _text_before(element, parent)
    after = element.tail or ""
    if _comment_beside(element) is None:
        remaining = before.rstrip() + after
    else:
        remaining = before + after.lstrip()
    parent.remove(element)
    if previous is not None:
        previous.tail = remaining
    elif len(parent) or remaining.strip():
        parent.text = remaining
    else:
        parent.text = None


def _text_before(element: etree._Element, parent: etree._Element) -> str:
    previous = element.getprevious()
    if previous is None:
        return parent.text or ""
    return previous.tail or ""


def _indentation(element: etree._Element) -> str:
    """Returns the line break and the spaces before an element."""
    parent = element.getparent()
    if parent is None:
        return "\n"
    found = _LAST_INDENTATION.search(_text_before(element, parent))
    if found:
        return found[0]
    return _indentation(parent) + _INDENT


def _comment_beside(element: etree._Element) -> etree._Element | None:
    """Finds a comment at the end of the element's line."""
    following = element.getnext()
    is_comment = following is not None and not isinstance(following.tag, str)
    if is_comment and "\n" not in (element.tail or ""):
        return following
    return None
