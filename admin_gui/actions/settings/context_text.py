"""Reads context.xml for showing, without any secret that someone has typed into it."""

from __future__ import annotations

import re
from pathlib import Path

from admin_gui.actions.versions import snapshots
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment import xml_file
from admin_gui.environment.folder import CONTEXT, Environment
from admin_gui.model.references import MASK, is_reference
from admin_gui.model.saved_settings import ContextText
from admin_gui.sdk.errors import AdminError

#: An attribute that holds a value, up to its closing quote or the end of the text.
_VALUE_ATTRIBUTE = re.compile(r"""(\bvalue\s*=\s*(["']))(.*?)(?=\2\s*(?:/?>|\w+\s*=|\n)|\n|\Z)""")
#: The text in an element that holds a value.
_VALUE_TEXT = re.compile(
    r"""(<(?:Parameter|Cell)\b(?:"[^"\n]*"|'[^'\n]*'|[^<>])*?(?<!/)>)"""
    r"""((?:<!\[CDATA\[.*?\]\]>|(?!</?(?:Parameter|Row|Cell|Target|Source|Context)\b).)*)""",
    re.DOTALL,
)


def read(folder: Path) -> ContextText:
    """Returns the file's text, also if the environment cannot be opened."""
    try:
        loaded = LoadedEnvironment(Environment.load(folder))
        text = snapshots.current(loaded).document().text()
    except xml_file.MalformedXml as error:
        return ContextText(_text_without_values(folder), error=str(error), error_line=error.line)
    except AdminError as error:
        return ContextText(_text_without_values(folder), error=str(error))
    return ContextText(text, xml_file.spans(text))


def _text_without_values(folder: Path) -> str:
    """Masks all values, since in a broken file nothing tells which are secrets."""
    try:
        text = xml_file.read_bytes(folder / CONTEXT).decode("utf-8-sig", "replace")
    except AdminError:
        return ""
    text = _VALUE_TEXT.sub(lambda found: found[1] + _masked_lines(found[2]), text)
    return _VALUE_ATTRIBUTE.sub(lambda found: found[1] + _masked_lines(found[3]), text)


def _masked_lines(value: str) -> str:
    """Returns as many lines as the value has, so that an error's line number holds."""
    return "\n".join(map(_masked_line, value.split("\n")))


def _masked_line(line: str) -> str:
    if not line.strip() or is_reference(line.strip()):
        return line
    return MASK
