"""Keeps secrets out of every file but the encrypted one, and out of what is shown."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping

from admin_gui.adapter.setup import Setup
from admin_gui.environment.change import Change
from admin_gui.environment.context import Entry
from admin_gui.environment.properties import values_in
from admin_gui.environment.references import (
    MASK,
    REFERENCE,
    is_reference,
    map_cells,
    secret_names,
    secret_reference,
    without_braces,
)
from admin_gui.environment.settings import PROPERTIES
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.parameters import Parameter, Stored, String, Table

# The password in `scheme://user:password@host`, `…;PWD=password;…` or `…?password=password&…`.
_EMBEDDED = re.compile(
    r"\A\s*[\w+.:-]+://[^/:\s\[]*:(?!\d+[/?#])(.+)(?=@[^@]*\Z)"
    r"|(?:;|\A(?=.*;))\s*(?:pwd|password)\s*=\s*(\{[^}]*\}|[^;]+)"
    r"|[?&](?:pwd|password)=([^&]+)",
    re.IGNORECASE,
)


def replace_secrets(parameter: Parameter | None, stored: Stored, stand_in: Callable[[str, str], str]) -> Stored:
    """Put `stand_in(key, secret)` in the place of each secret that stands in plain text."""
    if isinstance(parameter, Table):
        # Only context.xml expands a reference inside other text.
        columns = {each.key: each for each in parameter.columns if each.secret or parameter.key != PROPERTIES}
        return map_cells(parameter, stored, lambda key, text: str(replace_secrets(columns.get(key), text, stand_in)))
    if not isinstance(parameter, String) or not isinstance(stored, str) or not stored:
        return stored
    if parameter.secret:
        return stored if is_reference(stored) else stand_in(parameter.key, stored)
    if parameter.multiline or parameter.key.startswith("@"):
        return stored
    # A reference is blanked out first, since its name may hold a ; or an & and so pass for half a password.
    blanked = REFERENCE.sub(lambda found: "\0" * len(found[0]), stored)
    for found in reversed(list(_EMBEDDED.finditer(blanked[:4096]))):
        start, end = found.span(found.lastindex or 0)
        if "\0" not in blanked[start:end]:
            stored = stored[:start] + stand_in(f"{parameter.key}.password", stored[start:end]) + stored[end:]
    return stored


def masked(
    setup: Setup, entry: Entry, settings: Mapping[str, Stored], stand_in: Callable[[str, str], str] = lambda *_: MASK
) -> dict[str, Stored]:
    """The settings with a mask for each secret that was typed into a file by hand."""
    parameters = setup.parameters(entry)
    return {
        key: replace_secrets(parameters.get(key) or _undescribed(key), stored, stand_in)
        for key, stored in settings.items()
    }


def _undescribed(key: str) -> String:
    """While its package is missing, only a parameter's key can tell that it is a secret."""
    return String(
        key, secret=bool(re.search(r"pass(word|wd|phrase)|pwd|secret|token|(api|signing|access)_?key", key, re.I))
    )


def encrypted(
    change: Change,
    owner: str,
    parameter: Parameter | None,
    stored: Stored,
    old: Stored | None,
    others: Collection[Stored] = (),
) -> Stored:
    """Move plain secrets into the secrets file. A field's own secret keeps its name, so those who share it follow.

    A new secret takes no name that the entry's `others` settings refer to, or it would fill in for a missing one.
    """
    kept = secret_names([stored])
    former = sorted(secret_names([old] if isinstance(old, str) else []) - kept)

    def stand_in(key: str, secret: str) -> str:
        wanted = without_braces(f"{owner}.{key}")
        if own := [name for name in former if re.fullmatch(rf"{re.escape(wanted)}(\.\d+)*", name)]:
            former.remove(name := own[0])
        else:
            name = change.secrets.free_name(wanted, kept | secret_names(others))
        change.secrets.put(name, secret)
        return secret_reference(name)

    return replace_secrets(parameter, stored, stand_in)


def is_owner(entry_name: str, secret_name: str) -> bool:
    return secret_name.startswith(f"{without_braces(entry_name)}.")


def drop_unused(change: Change, setup: Setup, candidates: Iterable[str]) -> None:
    """Forget those of the secrets that nothing refers to once the change is made."""
    unused = set(candidates)
    if not unused:
        return
    now = setup.following(change.now())
    for entry in (now.environment.context.own, *now.environment.entries()):
        unused -= secret_names(entry.settings.values())
        try:
            if entry.name and (data := change.content(path := now.properties_path(entry))):
                unused -= secret_names(values_in(path, data))
        except AdminError:
            return  # a table that cannot be read may refer to any of them
    change.unused_secrets |= unused
