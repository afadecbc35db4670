"""Finds the secrets that stand in settings in plain text, and puts stand-ins in their place."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping

from admin_gui.model.naming import written_key
from admin_gui.model.references import (
    MASK,
    REFERENCE,
    is_reference,
    map_texts,
    texts,
    without_braces,
)
from admin_gui.sdk import credentials
from admin_gui.sdk.errors import AdminError, InvalidValue
from admin_gui.sdk.parameters import Parameter, Stored, String, Table

#: Gets a name for a secret, such as `url.password`, and the secret. Returns what takes its place.
StandIn = Callable[[str, str], str]

#: What an editor gets in place of a secret that someone has typed into a file.
PLACEHOLDER = re.compile(r"\$\{hidden:[^{}]+\}")
#: What the editor of several entries has in place of their differing secrets. It is never saved.
SEVERAL_SECRETS = "${hidden:*}"


def mask(name: str, secret: str) -> str:
    """Returns the stand-in for what is only shown."""
    return MASK


def masked(
    parameters: Mapping[str, Parameter], settings: Mapping[str, Stored], stand_in: StandIn = mask
) -> dict[str, Stored]:
    """Returns the settings with a stand-in for each secret that stands in plain text."""
    return {
        key: replace_secrets(parameters.get(key) or _undescribed(key, stored), stored, stand_in)
        for key, stored in settings.items()
    }


def with_placeholders(
    parameters: Mapping[str, Parameter], settings: Mapping[str, Stored]
) -> tuple[dict[str, Stored], dict[str, str]]:
    """Returns the settings as an editor gets them, and the secret behind each placeholder."""
    secrets: dict[str, str] = {}
    counts: dict[str, int] = {}

    def stand_in(name: str, secret: str) -> str:
        name = without_braces(name)
        counts[name] = counts.get(name, 0) + 1
        if counts[name] > 1:
            name = f"{name}#{counts[name]}"
        placeholder = f"${{hidden:{name}}}"
        secrets[placeholder] = secret
        return placeholder

    return masked(parameters, settings, stand_in), secrets


def has_placeholder(stored: Stored) -> bool:
    """Tells whether a value from an editor has a placeholder in it."""
    return any("${hidden:" in text for text in texts(stored))


def without_placeholders(stored: Stored, secrets: Mapping[str, str]) -> Stored:
    """Returns a value from an editor with its secrets back in place."""

    def secret_of(placeholder: re.Match[str]) -> str:
        if placeholder[0] not in secrets:
            raise AdminError(f"The secret behind {placeholder[0]} has changed. Enter it again.")
        return secrets[placeholder[0]]

    if not has_placeholder(stored):
        return stored
    return map_texts(stored, lambda text: PLACEHOLDER.sub(secret_of, text))


def replace_secrets(parameter: Parameter | None, stored: Stored, stand_in: StandIn) -> Stored:
    """Returns one value with a stand-in for each secret that stands in plain text."""
    if parameter and parameter.is_table:
        return _replace_in_table(parameter, stored, stand_in)
    if isinstance(stored, str):
        return _replace_in_text(parameter, stored, stand_in)
    return stored


def _replace_in_table(table: Parameter, stored: Stored, stand_in: StandIn) -> Stored:
    """Returns a table with a stand-in for each secret in plain text.

    A table that has no such secret, or that is no table, stays as it was stored.
    """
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
                cells[key] = stand_in(f"{written_key(table.key)}.{named_secrets[key]}", text)
            else:
                cells[key] = _replace_in_text(column, text, stand_in)
        replaced.append(cells)
    return stored if replaced == rows else replaced


def _replace_in_text(parameter: Parameter | None, text: str, stand_in: StandIn) -> str:
    if not (parameter and parameter.is_text) or not text or parameter.key.startswith("@"):
        return text
    if parameter.secret:
        return text if is_reference(text) else stand_in(parameter.key, text)
    # A reference is blanked out first: with a ; or an & in its name, it passes for half a password.
    blanked = REFERENCE.sub(lambda reference: "\0" * len(reference[0]), text)
    for found in reversed(credentials.credentials_in(blanked, may_be_code=parameter.multiline)):
        secret = blanked[found.start : found.end]
        if "\0" in secret:
            continue
        name = "password" if found.name.lower() in ("pwd", "password") else found.name
        replacement = stand_in(f"{parameter.key}.{name}", secret)
        text = text[: found.start] + replacement + text[found.end :]
    return text


def _undescribed(key: str, stored: Stored) -> Parameter:
    """Makes up a parameter for a value that no type describes.

    While its package is missing, only a parameter's key can tell that it is a secret.
    """
    if isinstance(stored, str):
        return String(key, secret=credentials.is_secret_name(key), multiline="\n" in stored)
    columns = dict.fromkeys(column for row in stored for column in row)
    return Table(key, key, [_undescribed(column, "") for column in columns])
