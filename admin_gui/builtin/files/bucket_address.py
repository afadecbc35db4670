"""Reads the parameters that say where a bucket and its folder are. It needs no library."""

from __future__ import annotations

import re

from admin_gui.sdk import AdminError

_ENDPOINT = re.compile(r"(?:(?P<scheme>https?)://)?(?P<server>[^/@\s?#]+)/?", re.IGNORECASE)


def prefix_parts(prefix: str | None) -> list[str]:
    """Returns the names along the folder's path in the bucket."""
    prefix = (prefix or "").strip()
    parts = [part for part in prefix.split("/") if part]
    if "." in parts or ".." in parts or "://" in prefix:
        raise AdminError("Must be a plain path, such as adabas/hr.")
    return parts


def endpoint_options(endpoint: str | None) -> dict[str, str]:
    """Returns pyarrow's options for a server other than Amazon's."""
    endpoint = (endpoint or "").strip()
    if not endpoint:
        return {}
    match = _ENDPOINT.fullmatch(endpoint)
    if match is None:
        raise AdminError("Must be a server's address alone, such as https://example.com:9000.")
    return {"scheme": (match["scheme"] or "https").lower(), "endpoint_override": match["server"]}
