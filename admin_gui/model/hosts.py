"""Servers, and paths that may lie on this machine or on a server."""

from __future__ import annotations

import re
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath
from typing import Protocol, Self, runtime_checkable
from urllib.parse import quote, unquote, urlsplit

import msgspec

from admin_gui.sdk.errors import AdminError

_SCHEME = "ssh://"
_URL_FORM = "ssh://[user@]host[:port]/absolute/folder"
_HIGHEST_PORT = 65535
# ssh's own config may hand the host and the account to a shell, as in a ProxyCommand.
_HOST = r"[\w:][\w.:%-]*"
_USER = r"\w[\w.@\\+-]*"
#: How scp and git name a server's path, and how a URL begins that is mistyped or of another kind.
_OTHER_ADDRESS = r"[\w.@-]{2,}:[/~]|[\w.-]+@[\w.-]+:"
#: How a path on a Windows server begins: with a drive, or with the name of a share.
_WINDOWS_START = r"[A-Za-z]:[\\/]|\\\\"


@runtime_checkable
class HostPath(Protocol):
    """A `Path` on this machine, or a `ServerPath`. It gives no access to a disk.

    `host_path` makes one again of its `str()`.
    """

    @property
    def name(self) -> str:
        """The last part."""

    @property
    def parent(self) -> Self:
        """The folder that holds it."""

    def __truediv__(self, name: str, /) -> Self: ...

    def __hash__(self) -> int: ...


class Server(msgspec.Struct, frozen=True, eq=False):
    """An account on a machine that ssh reaches. What is left out is up to ssh's own config."""

    host: str
    user: str = ""
    port: int | None = None
    #: Where target-admin is there, or empty for what the user's list says. No URL holds it, so it
    #: does not make two servers differ.
    program: str = ""

    def __post_init__(self) -> None:
        if not re.fullmatch(_HOST, self.host):
            raise AdminError(
                f"{self.host!r} is no host name. Use letters, digits, dots and hyphens, "
                "with no hyphen first."
            )
        if self.user and not re.fullmatch(_USER, self.user):
            raise AdminError(
                f"{self.user!r} is no account name. Use letters, digits, dots and hyphens, "
                "with no hyphen first."
            )
        if self.port is not None and not 1 <= self.port <= _HIGHEST_PORT:
            raise AdminError(f"{self.port} is no port. Use a number from 1 to {_HIGHEST_PORT}.")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Server) and self._identity == other._identity

    def __ne__(self, other: object) -> bool:
        # A struct's own would compare identities.
        return not self == other

    def __hash__(self) -> int:
        return hash(self._identity)

    def __str__(self) -> str:
        """Returns `[user@]host[:port]`."""
        return self._address(self.user, self.host)

    @property
    def url(self) -> str:
        """`ssh://[user@]host[:port]`, escaped."""
        return _SCHEME + self._address(quote(self.user, safe=""), quote(self.host, safe=":"))

    @property
    def _identity(self) -> tuple[str, str, int | None]:
        return (self.host, self.user, self.port)

    def _address(self, user: str, host: str) -> str:
        address = f"[{host}]" if ":" in host else host
        if user:
            address = f"{user}@{address}"
        if self.port is not None:
            address = f"{address}:{self.port}"
        return address


class ServerPath:
    """A path on a server. Its `str()` is its URL.

    It is no `os.PathLike`, so nothing can open it here by mistake.
    """

    __slots__ = ("_hash", "pure", "server")

    def __init__(self, server: Server, text: str) -> None:
        self.server = server
        #: The path by the rules of the server's system, whichever this machine has.
        self.pure: PurePath = pure_path_of_text(text)
        self._hash = hash((server, self.pure))

    @classmethod
    def from_url(cls, url: str, program: str = "") -> ServerPath:
        """Reads `ssh://[user@]host[:port]/absolute/folder`. Raises `AdminError` for all else."""
        refusal = f"{url!r} does not have the form {_URL_FORM}."
        if not is_url(url) or not url.isprintable():
            raise AdminError(refusal)
        if "?" in url or "#" in url:
            raise AdminError(f"{refusal} Write %3F for a ? and %23 for a # in the folder.")
        try:
            parts = urlsplit(url)
            port = parts.port
        except ValueError as error:
            raise AdminError(f"{refusal} {error}.") from None
        if parts.password is not None:
            raise AdminError(f"A server's address holds no password. Its form is {_URL_FORM}.")
        text = unquote(parts.path, errors="surrogateescape")
        if not parts.hostname or not text or "\0" in text:
            raise AdminError(refusal)
        if text.split("/")[1] == "~":
            raise AdminError(f"{refusal} Write the home folder's own path in the place of ~.")
        if re.match(_WINDOWS_START, text[1:]):
            text = text[1:]
        # Not `parts.hostname`, which is in lower case: ssh's config tells `Prod` from `prod`.
        address = parts.netloc.rpartition("@")[2]
        host = address.removeprefix("[")[: len(parts.hostname)]
        return cls(Server(unquote(host), unquote(parts.username or ""), port, program), text)

    @property
    def text(self) -> str:
        """The path as the server writes it."""
        return str(self.pure)

    @property
    def name(self) -> str:
        """The last part."""
        return self.pure.name

    @property
    def parent(self) -> ServerPath:
        """The folder that holds it."""
        return ServerPath(self.server, str(self.pure.parent))

    def __truediv__(self, name: str, /) -> ServerPath:
        return ServerPath(self.server, str(self.pure / name))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ServerPath):
            return False
        return self.pure == other.pure and self.server == other.server

    def __hash__(self) -> int:
        return self._hash

    def __str__(self) -> str:
        text = self.pure.as_posix() if self.pure.drive.endswith(":") else self.text
        escaped = quote(text.removeprefix("/"), safe="/:", errors="surrogateescape")
        return f"{self.server.url}/{escaped}"

    def __repr__(self) -> str:
        return f"ServerPath({str(self)!r})"


def is_url(text: str) -> bool:
    """Tells whether a text is meant to name a path on a server."""
    return text.lower().startswith(_SCHEME)


def refuse_other_address(text: str) -> None:
    """Raises `AdminError` for a text that is no URL, and yet looks like a path on a server."""
    if not is_url(text) and re.match(_OTHER_ADDRESS, text):
        raise AdminError(
            f"{text!r} does not have the form {_URL_FORM}. "
            "If it is a path on this machine, begin it with ./"
        )


def host_path(text: str) -> HostPath:
    """Returns the path that has this `str()`."""
    if is_url(text):
        return ServerPath.from_url(text)
    return Path(text)


def server_of(path: HostPath | None) -> Server | None:
    """Returns the server that a path lies on, or None for this machine."""
    if isinstance(path, ServerPath):
        return path.server
    return None


def pure_path(path: HostPath) -> PurePath:
    """Returns a path as its own host knows it."""
    if isinstance(path, ServerPath):
        return path.pure
    return local_path(path)


def pure_path_of_text(text: str) -> PurePath:
    """Reads an absolute path by the rules of the system that has written it."""
    if re.match(_WINDOWS_START, text):
        return PureWindowsPath(text)
    return PurePosixPath(text)


def local_path(path: HostPath) -> Path:
    """Returns a path that must lie on this machine. Raises `AdminError` for a server's."""
    if not isinstance(path, Path):
        raise AdminError(f"{path} is on another machine, and only a path on this one will do.")
    return path
