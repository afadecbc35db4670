"""Parses an XML file safely, and writes it back in the encoding, line ends and spelling in which it came."""

from __future__ import annotations

import codecs
import contextlib
import re
from pathlib import Path

from lxml import etree

from admin_gui.sdk.errors import AdminError

MAX_BYTES = 32 * 2**20

_BOMS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_LATE_DECLARATION = re.compile(rb"\A(\xef\xbb\xbf)?(\s+)(<\?xml\s[^>]*\?>)")
# Group 1 is a start tag without its closing bracket. The other branches step over what only looks like one.
_START_TAG = re.compile(
    r"""<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|(<[^!?/](?:[^"'>/]++|"[^"]*+"|'[^']*+')*+)""",
    re.DOTALL,
)


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise AdminError(f"{path} is larger than the limit of {MAX_BYTES // 2**20} MB.")
        return path.read_bytes()
    except OSError as error:
        raise AdminError(f"Cannot read {path}: {error.strerror}.") from None


def parse(data: bytes, path: Path) -> etree._Element:
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, load_dtd=False, strip_cdata=False
    )
    try:
        root = etree.fromstring(_LATE_DECLARATION.sub(rb"\1\3\2", data), parser)
    except etree.XMLSyntaxError as error:
        cause = re.sub(
            r"\s*, line \d+, column \d+$", "", error.msg or "the file is empty"
        ).splitlines()[0]
        raise AdminError(f"{path}, line {error.lineno or 1}: {cause.rstrip('.')}.") from None
    if root.getroottree().docinfo.internalDTD is not None and root.get("formatVersion"):
        raise AdminError(
            f"{path}: the <!DOCTYPE> before line {root.sourceline} and its entities are not read. Remove it."
        )
    return root


def _encoding(data: bytes, root: etree._Element) -> tuple[bytes, str]:
    for bom, encoding in _BOMS.items():
        if data.startswith(bom):
            return bom, encoding
    if b"\0" in data[:2]:  # the declaration's "UTF-16" does not give the byte order
        return b"", "utf-16-le" if data[0] else "utf-16-be"
    return b"", root.getroottree().docinfo.encoding or "utf-8"


def decode(data: bytes, root: etree._Element) -> str:
    bom, encoding = _encoding(data, root)
    return data[len(bom) :].decode(encoding)


def serialise(root: etree._Element, original: bytes, path: Path) -> bytes:
    """The edited tree as bytes, in which whatever was not edited reads as in `original`."""
    old_root = parse(original, path)
    text = decode(original, old_root)
    line_end = "\r\n" if "\r\n" in text else "\n"
    text = text.replace("\r\n", "\n")
    written = [found for found in _START_TAG.finditer(text) if found[1]]
    plain = filter(None, _START_TAG.findall(etree.tostring(old_root, encoding="unicode")))
    spelling = {tag: found[1] for tag, found in zip(plain, written, strict=True) if tag != found[1]}
    body = etree.tostring(root, encoding="unicode")
    if spelling:
        body = _START_TAG.sub(lambda found: spelling.get(found[0], found[0]), body)
    after = "".join(
        f"\n{etree.tostring(each, encoding='unicode')}" for each in old_root.itersiblings()
    )
    text = text[: written[0].start()] + body + after + text[len(text.rstrip()) :]
    bom, encoding = _encoding(original, old_root)
    return bom + text.replace("\n", line_end).encode(encoding, "xmlcharrefreplace")


def spans(text: str) -> dict[str, tuple[int, int]]:
    """The first and last line of each named child of the root, in text that has parsed."""
    from xml.parsers import expat

    parser = expat.ParserCreate("utf-8")
    found: dict[str, tuple[int, int]] = {}
    open_elements: list[tuple[str, int]] = []

    def end(tag: str) -> None:
        name, first = open_elements.pop()
        if len(open_elements) == 1 and tag != "Parameter":
            found[name] = first, parser.CurrentLineNumber

    parser.StartElementHandler = lambda _, given: open_elements.append(
        (given.get("name", "").strip(), parser.CurrentLineNumber)
    )
    parser.EndElementHandler = end
    with contextlib.suppress(expat.ExpatError):
        parser.Parse(text.encode(), True)
    return found
