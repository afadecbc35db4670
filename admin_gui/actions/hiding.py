"""Keeps secrets out of every file but the encrypted one, and out of what is shown."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping

from admin_gui.adapter.setup import Setup
from admin_gui.environment.change import Change
from admin_gui.environment.context import Entry
from admin_gui.environment.references import MASK, REFERENCE, is_reference, secret_names, secret_reference
from admin_gui.environment.settings import PROPERTIES
from admin_gui.sdk.parameters import Parameter, Stored, String, Table

# The password in `scheme://user:password@host`, `…;PWD=password;…` or `…?password=password&…`.
_EMBEDDED = re.compile(
    r"\A\s*[\w+.:-]+://[^/:\s]*:(?!\d+[/?#])(.+)@[^@]*\Z"
    r"|(?:;|\A(?=.*;))\s*(?:pwd|password)\s*=\s*(\{[^}]*\}|[^;]+)"
    r"|[?&](?:pwd|password)=([^&]+)",
    re.IGNORECASE,
)


def replace_secrets(parameter: Parameter | None, stored: Stored, stand_in: Callable[[str, str], str]) -> Stored:
    """Put `stand_in(key, secret)` in the place of each secret that stands in plain text."""
    if isinstance(parameter, Table):
        if isinstance(stored, str) and not any(column.secret for column in parameter.columns):
            return stored
        # Only context.xml expands a reference inside other text.
        columns = {each.key: each for each in parameter.columns if each.secret or parameter.key != PROPERTIES}
        return [
            {
                key: str(replace_secrets(columns[key], text, stand_in)) if key in columns else text
                for key, text in row.items()
            }
            for row in parameter.rows(stored)
        ]
    if not isinstance(parameter, String) or not isinstance(stored, str) or not stored:
        return stored
    if parameter.secret:
        return stored if is_reference(stored) else stand_in(parameter.key, stored)
    found = None if parameter.multiline or parameter.key.startswith("@") else _EMBEDDED.search(stored[:4096])
    if not found or not found.lastindex or REFERENCE.search(found[found.lastindex]):
        return stored
    start, end = found.span(found.lastindex)
    return stored[:start] + stand_in(f"{parameter.key}.password", stored[start:end]) + stored[end:]


def masked(setup: Setup, entry: Entry, settings: Mapping[str, Stored]) -> dict[str, Stored]:
    """The settings with a mask for each secret that was typed into a file by hand."""
    parameters = setup.parameters(entry)
    return {key: replace_secrets(parameters.get(key), stored, lambda *_: MASK) for key, stored in settings.items()}


def encrypted(change: Change, owner: str, parameter: Parameter | None, stored: Stored, old: Stored | None) -> Stored:
    """Move plain secrets into the secrets file. A field's own secret keeps its name, so those who share it follow."""
    own = [name for name in secret_names([old] if isinstance(old, str) else []) if is_owner(owner, name)]

    def stand_in(key: str, secret: str) -> str:
        name = own.pop() if own else change.secrets.free_name(f"{owner}.{key}")
        change.secrets.put(name, secret)
        return secret_reference(name)

    return replace_secrets(parameter, stored, stand_in)


def is_owner(entry_name: str, secret_name: str) -> bool:
    return secret_name.startswith(entry_name.replace("{", "(").replace("}", ")") + ".")


def drop_unused(change: Change, setup: Setup, candidates: Iterable[str]) -> None:
    """Forget those of the secrets that nothing refers to once the change is made."""
    unused = set(candidates)
    if not unused:
        return
    now = setup.following(change.now())
    for entry in (now.environment.context.own, *now.environment.entries()):
        unused -= secret_names(entry.settings.values())
        if entry.name and (data := change.content(now.properties_path(entry))):
            from javaproperties import loads

            unused -= secret_names(loads(data).values())
    change.unused_secrets |= unused
