"""Makes a web service's URL and headers from the settings, and finds the secrets in them."""

from __future__ import annotations

import base64
import re
from collections.abc import Mapping
from typing import Any

import httpx

from admin_gui.sdk import AdminError, SettingNeeded
from admin_gui.sdk.credentials import credentials_in, is_secret_name

#: How the operator encrypts the connection.
USE_HTTPS = "Use an https:// URL"
#: The headers that the target sets itself.
_OURS = ("idempotency-key", "content-length", "transfer-encoding", "content-encoding")


def checked_url(text: str) -> httpx.URL:
    """Parses the URL. Raises `AdminError` if it is none, or holds a login."""
    url = _parsed_url(text)
    if url is None:
        raise AdminError("Must be an address such as https://example.com/changes.")
    if url.userinfo:
        raise AdminError(
            "It holds a login. Put it in User name and Password, where it is kept secret."
        )
    return url


def _parsed_url(text: str) -> httpx.URL | None:
    try:
        url = httpx.URL(text.strip())
        has_host = url.host and "%" not in url.host
    except (httpx.InvalidURL, ValueError):
        return None
    if url.scheme in ("http", "https") and has_host and (url.port or 0) < 2**16:
        return url
    return None


def undeclared_secrets(parameters: Mapping[str, Any]) -> list[str]:
    """Returns the secrets that only their names give away, in the URL and among the headers."""
    url = parameters["url"]
    secrets = [url[each.start : each.end] for each in credentials_in(url)]
    for row in parameters["headers"]:
        if is_secret_name(row["name"]):
            secrets.append((row["value"] or "").strip())
    return [secret for secret in secrets if secret]


def headers_and_secrets(parameters: Mapping[str, Any]) -> tuple[httpx.Headers, list[str]]:
    """Returns the headers of every request, and the secrets that are declared as such in them."""
    rows = parameters["headers"]
    given = [_header_of(row, number) for number, row in enumerate(rows, 1)]
    secrets = [(row["secret"] or "").strip() for row in rows]
    token = _checked_value(parameters["token"], "token", "It")
    if token:
        given.append(("Authorization", f"Bearer {token}"))
        secrets.append(token)
    if parameters["username"]:
        login = f"{parameters['username']}:{parameters['password'] or ''}"
        encoded = base64.b64encode(login.encode()).decode()
        given.append(("Authorization", f"Basic {encoded}"))
        secrets += [parameters["password"], encoded]
    names = [name.lower() for name, _ in given]
    if names.count("authorization") > 1:
        key = "token" if token else "headers"
        raise SettingNeeded("Set only one of Token, User name and an Authorization header.", key)
    usual = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
    headers = httpx.Headers(usual, encoding="utf-8")
    headers.update(httpx.Headers(given, encoding="utf-8"))
    return headers, [secret for secret in secrets if secret]


def _header_of(row: Mapping[str, Any], number: int) -> tuple[str, str]:
    where = f"Row {number}"
    if row["name"].lower() in _OURS:
        raise AdminError(f"{where}: {row['name']} is up to the target itself. Remove the row.")
    if row["value"] and row["secret"]:
        raise AdminError(f"{where} has both a value and a secret value. Clear one.")
    return row["name"], _checked_value(row["secret"] or row["value"], "headers", where)


def _checked_value(text: str | None, key: str, where: str) -> str:
    text = (text or "").strip()
    if re.search(r"[\0-\x08\n-\x1f\x7f]", text):
        message = f"{where} holds a line break or another control character. Remove it."
        raise SettingNeeded(message, key)
    return text
