"""Keeps secrets out of every file but the encrypted one, and out of what is shown."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping

from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment.change import Change
from admin_gui.environment.properties import values_in
from admin_gui.model.entries import Entry
from admin_gui.model.references import (
    MASK,
    REFERENCE,
    is_reference,
    secret_names,
    secret_reference,
    without_braces,
)
from admin_gui.sdk import credentials
from admin_gui.sdk.errors import AdminError, InvalidValue
from admin_gui.sdk.parameters import Parameter, Stored, String, Table

#: Gets a name for a secret, such as `url.password`, and the secret. Returns what is to stand in its place.
StandIn = Callable[[str, str], str]


def replace_secrets(parameter: Parameter | None, stored: Stored, stand_in: StandIn) -> Stored:
    """Put a stand-in in the place of each secret that stands in plain text."""
    if parameter and parameter.is_table:
        return _replace_in_table(parameter, stored, stand_in)
    if isinstance(stored, str):
        return _replace_in_text(parameter, stored, stand_in)
    return stored


def _replace_in_table(table: Parameter, stored: Stored, stand_in: StandIn) -> Stored:
    """A table that has no such secret, or that is no table, stays as it was stored."""
    try:
        rows = table.rows(stored)
    except InvalidValue:
        return stored
    columns = {column.key: column for column in table.columns}
    replaced = []
    for row in rows:
        named_secrets = credentials.secret_cells(row)
        cells = {}
        for key, text in row.items():
            column = columns.get(key) or _undescribed(key, text)
            is_plain_text = column.is_text and not column.secret
            if key in named_secrets and is_plain_text and not REFERENCE.search(text):
                cells[key] = stand_in(f"{table.key.lstrip('@')}.{named_secrets[key]}", text)
            else:
                cells[key] = _replace_in_text(column, text, stand_in)
        replaced.append(cells)
    return stored if replaced == rows else replaced


def _replace_in_text(parameter: Parameter | None, text: str, stand_in: StandIn) -> str:
    if not (parameter and parameter.is_text) or not text or parameter.key.startswith("@"):
        return text
    if parameter.secret:
        return text if is_reference(text) else stand_in(parameter.key, text)
    # A reference is blanked out first, since its name may hold a ; or an & and so pass for half a password.
    blanked = REFERENCE.sub(lambda found: "\0" * len(found[0]), text)
    for found in reversed(credentials.credentials_in(blanked, may_be_code=parameter.multiline)):
        secret = blanked[found.start : found.end]
        if "\0" not in secret:
            name = "password" if found.name.lower() in ("pwd", "password") else found.name
            text = (
                text[: found.start]
                + stand_in(f"{parameter.key}.{name}", secret)
                + text[found.end :]
            )
    return text


def masked(
    setup: LoadedEnvironment,
    entry: Entry,
    settings: Mapping[str, Stored],
    stand_in: StandIn = lambda *_: MASK,
) -> dict[str, Stored]:
    """The settings with a mask for each secret that stands in a file in plain text."""
    parameters = setup.view.parameters(entry)
    return {
        key: replace_secrets(parameters.get(key) or _undescribed(key, stored), stored, stand_in)
        for key, stored in settings.items()
    }


def _undescribed(key: str, stored: Stored) -> Parameter:
    """While its package is missing, only a parameter's key can tell that it is a secret."""
    if isinstance(stored, str):
        return String(key, secret=credentials.is_secret_name(key), multiline="\n" in stored)
    columns = dict.fromkeys(column for row in stored for column in row)
    return Table(key, key, [_undescribed(column, "") for column in columns])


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


def drop_unused(change: Change, setup: LoadedEnvironment, candidates: Iterable[str]) -> None:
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
