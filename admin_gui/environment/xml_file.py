"""Parses an XML file safely, and writes it back in its own encoding, line ends and spelling."""

from __future__ import annotations

import codecs
import contextlib
import re
from collections.abc import Callable
from pathlib import Path
from xml.parsers import expat

from lxml import etree

from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError

MAX_BYTES = 32 * 2**20

_BOMS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_LATE_DECLARATION = re.compile(rb"\A(\xef\xbb\xbf)?(\s+)(<\?xml\s[^>]*\?>)")
_POSITION_IN_MESSAGE = re.compile(r"\s*, line \d+, column \d+$")
#: Within these, markup is only text.
_LITERAL_SECTIONS = r"<!\[CDATA\[.*?\]\]>|<\?.*?\?>"
#: Group 1 is the text of a comment.
_COMMENT = re.compile(rf"{_LITERAL_SECTIONS}|<!--(.*?)-->", re.DOTALL)
#: Group 1 is a start tag without its closing bracket.
_START_TAG = re.compile(
    rf"""<!--.*?-->|{_LITERAL_SECTIONS}|(<[^!?/](?:[^"'>/]++|"[^"]*+"|'[^']*+')*+)""",
    re.DOTALL,
)


class MalformedXml(AdminError):
    """A file cannot be read, for a fault in one of its lines."""

    def __init__(self, path: Path, line: int, cause: str) -> None:
        super().__init__(f"{path}, line {line}: {cause}")
        self.line = line


def read_bytes(path: Path) -> bytes:
    """Reads a file of a size that may be parsed. Raises `AdminError`."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise AdminError(f"{path} is larger than the limit of {MAX_BYTES // 2**20} MB.")
        return shared_files.read_bytes(path)
    except OSError as error:
        raise AdminError(f"Cannot read {path}: {error.strerror}.") from None


def parse(data: bytes, path: Path) -> etree._Element:
    """Returns the root element, with no entity expanded. Raises `AdminError` with the line."""
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, load_dtd=False, strip_cdata=False
    )
    try:
        root = etree.fromstring(_LATE_DECLARATION.sub(rb"\1\3\2", data), parser)
    except etree.XMLSyntaxError as error:
        message = _POSITION_IN_MESSAGE.sub("", error.msg or "the file is empty")
        cause = message.splitlines()[0].rstrip(".")
        raise MalformedXml(path, error.lineno or 1, f"{cause}.") from None
    if root.getroottree().docinfo.internalDTD is not None and root.get("formatVersion"):
        raise AdminError(
            f"{path}: the <!DOCTYPE> before line {root.sourceline} and its entities are not read. "
            "Remove it."
        )
    return root


def _encoding(data: bytes, root: etree._Element) -> tuple[bytes, str]:
    """Returns the byte order mark, if there is one, and the encoding."""
    for bom, encoding in _BOMS.items():
        if data.startswith(bom):
            return bom, encoding
    if b"\0" in data[:2]:  # the declaration's "UTF-16" does not give the byte order
        return b"", "utf-16-le" if data[0] else "utf-16-be"
    return b"", root.getroottree().docinfo.encoding or "utf-8"


def decode(data: bytes, root: etree._Element) -> str:
    """Returns the text of the bytes from which `root` was parsed."""
    bom, encoding = _encoding(data, root)
    return data[len(bom) :].decode(encoding)


def _encode(text: str, original: bytes, root: etree._Element) -> bytes:
    bom, encoding = _encoding(original, root)
    return bom + text.encode(encoding, "xmlcharrefreplace")


def serialise(root: etree._Element, original: bytes, path: Path) -> bytes:
    """Returns the edited tree as bytes, in which all that was not edited reads as in `original`."""
    old_root = parse(original, path)
    text = decode(original, old_root)
    line_end = "\r\n" if "\r\n" in text else "\n"
    text = text.replace("\r\n", "\n")
    written_tags = [found for found in _START_TAG.finditer(text) if found[1]]
    prolog = text[: written_tags[0].start()]
    body = _as_written(root, old_root, [found[1] for found in written_tags])
    epilog = "".join(f"\n{_to_text(each)}" for each in old_root.itersiblings())
    trailing_space = text[len(text.rstrip()) :]
    text = prolog + body + epilog + trailing_space
    return _encode(text.replace("\n", line_end), original, old_root)


def _as_written(root: etree._Element, old_root: etree._Element, written_tags: list[str]) -> str:
    """Returns the tree as text, with the user's quotes and spaces in each unedited start tag."""
    normal_tags = filter(None, _START_TAG.findall(_to_text(old_root)))
    spellings = {
        normal: written
        for normal, written in zip(normal_tags, written_tags, strict=True)
        if normal != written
    }
    body = _to_text(root)
    if not spellings:
        return body
    return _START_TAG.sub(lambda found: spellings.get(found[0], found[0]), body)


def _to_text(element: etree._Element) -> str:
    return etree.tostring(element, encoding="unicode")


def may_have_comments(data: bytes) -> bool:
    """Rules out a file without comments, in any encoding, at little cost."""
    return b"<!--" in data.replace(b"\0", b"")


def comments(data: bytes, path: Path) -> list[str]:
    """Returns the text of each comment."""
    text = decode(data, parse(data, path))
    return [comment for comment in _COMMENT.findall(text) if comment]


def with_comments(data: bytes, path: Path, change: Callable[[str], str]) -> bytes:
    """Returns a file's bytes with `change` applied to the text of each comment."""
    if not may_have_comments(data):
        return data

    def changed(found: re.Match[str]) -> str:
        if found[1] is None:
            return found[0]
        return f"<!--{change(found[1])}-->"

    root = parse(data, path)
    return _encode(_COMMENT.sub(changed, decode(data, root)), data, root)


def spans(text: str) -> dict[str, tuple[int, int]]:
    """Finds the first and last line of each named child of the root, in text that has parsed."""
    parser = expat.ParserCreate("utf-8")
    found: dict[str, tuple[int, int]] = {}
    open_elements: list[tuple[str, int]] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        name = attributes.get("name", "").strip()
        open_elements.append((name, parser.CurrentLineNumber))

    def end(tag: str) -> None:
        name, first_line = open_elements.pop()
        if len(open_elements) == 1 and tag != "Parameter":
            found[name] = (first_line, parser.CurrentLineNumber)

    parser.StartElementHandler = start
    parser.EndElementHandler = end
    with contextlib.suppress(expat.ExpatError):
        parser.Parse(text.encode(), True)
    return found
