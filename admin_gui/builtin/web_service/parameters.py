"""The parameters of the Web Service target."""

from __future__ import annotations

from admin_gui.builtin.connections.plain_login import allow_plain_parameter
from admin_gui.sdk import File, Group, Layout, Number, String, Table

_HEADER = [
    String(
        "name",
        "Name",
        required=True,
        pattern=r"[!#$%&'*+.^_`|~0-9A-Za-z-]+",
        pattern_words="a header's name with no space or colon, such as X-Api-Key",
    ),
    String("value", "Value"),
    String("secret", "Or a secret value", secret=True),
]

_BATCHES: Layout = [
    Number(
        "batchSize",
        "Events in a request",
        default=1000,
        minimum=1,
        whole=True,
        required=True,
        help="A request goes out once this many wait, at the end of the transaction.",
    ),
    Number(
        "batchTimeout",
        "Batch time-out (s)",
        default=1,
        minimum=0,
        maximum=86400,
        required=True,
        help="No event waits longer than this for others.",
    ),
    Number(
        "requestSize",
        "Largest request (KB)",
        default=1000,
        minimum=1,
        maximum=64000,
        whole=True,
        required=True,
        help="A larger transaction is sent in several requests, and a larger event alone.",
    ),
    Number(
        "timeout",
        "Answer time-out (s)",
        default=30,
        minimum="0.1",
        maximum=3600,
        required=True,
        help="A request with no answer by then is sent again.",
    ),
]

_TLS: Layout = [
    File(
        "caFile",
        "Trusted certificates",
        help="A PEM file, for a server whose certificate is not publicly trusted.",
    ),
    File("certificateFile", "Client certificate", help="A PEM file, if the service asks for one."),
    File("keyFile", "Client key", help="A PEM file, unless the key is in the certificate's file."),
    String("keyPassword", "Key password", secret=True, help="If the key is encrypted."),
    allow_plain_parameter(
        "Lets the token, password and secret headers go to another machine over "
        "http://, readable on the way."
    ),
]

LAYOUT: Layout = [
    String(
        "url",
        "URL",
        required=True,
        per_environment=True,
        destination=True,
        help="Such as https://example.com/changes.",
    ),
    String("token", "Token", secret=True, help="Sent as Authorization: Bearer."),
    String(
        "username",
        "User name",
        per_environment=True,
        help="For Basic authentication, in place of a token.",
    ),
    String("password", "Password", secret=True, help="For Basic authentication."),
    Table(
        "headers",
        "Headers",
        _HEADER,
        help="Sent with every request. A secret value is stored encrypted.",
    ),
    Group("Batches", _BATCHES),
    Group("TLS", _TLS),
]
