"""Writes plain data as MessagePack, and reads it by the type that the reader expects.

The bytes never name a class, so the other side cannot choose what is made of them.
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from admin_gui.model.hosts import HostPath, Server, ServerPath
from admin_gui.sdk.errors import AdminError
from admin_gui.service.remote.frames import ProtocolError

#: Keeps the half characters of a file name that is not UTF-8.
_PATH_ERRORS = "surrogatepass"


class Codec:
    """Carries the data of calls on one host, whose paths travel as text.

    With a `server`, it is the caller's side: each path that it reads is that server's. Without
    one, it is the host's own side.
    """

    def __init__(self, server: Server | None = None) -> None:
        self._server = server

    def encode(self, value: object) -> bytes:
        """Returns a value's bytes. Raises `AdminError` for what cannot go to another host."""
        try:
            return msgspec.msgpack.encode(value, enc_hook=self._encode_path)
        except OverflowError:
            raise AdminError("A number is too large to send to another host.") from None
        except UnicodeEncodeError:
            if self._server:
                raise AdminError(
                    f"A text has bytes that are not UTF-8, so it cannot go to {self._server}."
                ) from None
        # One file with such a name must not keep a whole answer from being shown.
        plain = msgspec.to_builtins(value, enc_hook=self._encode_path, builtin_types=[bytes])
        return msgspec.msgpack.encode(_with_escapes(plain))

    def decode(self, data: bytes, value_type: Any) -> Any:
        """Returns the value of a type that some bytes hold. Raises `ProtocolError`."""
        try:
            return msgspec.msgpack.decode(data, type=value_type, dec_hook=self._decode_path)
        except (ValueError, RecursionError) as error:
            raise ProtocolError(f"A value cannot be read: {error}") from None

    def encode_arguments(self, arguments: Mapping[str, object]) -> dict[str, bytes]:
        """Returns the bytes of each of a call's arguments, by its name."""
        return {name: self.encode(value) for name, value in arguments.items()}

    def decode_arguments(
        self, arguments: Mapping[str, bytes], types: Mapping[str, Any]
    ) -> dict[str, object]:
        """Returns a call's arguments. Raises `KeyError` for a name that has no type."""
        return {name: self.decode(data, types[name]) for name, data in arguments.items()}

    def _encode_path(self, value: object) -> bytes:
        if isinstance(value, ServerPath) and value.server == self._server:
            return value.text.encode(errors=_PATH_ERRORS)
        if isinstance(value, Path) and not self._server:
            return str(value).encode(errors=_PATH_ERRORS)
        if isinstance(value, Path | ServerPath):
            host = self._server or "this machine"
            raise AdminError(f"{value} is not on {host}, and only a path there will do.")
        raise TypeError(f"{type(value).__name__} is not plain data.")

    def _decode_path(self, value_type: type, data: object) -> HostPath:
        if not isinstance(data, bytes):
            raise TypeError("Expected a path")
        text = data.decode(errors=_PATH_ERRORS)
        if self._server and value_type is HostPath:
            return ServerPath(self._server, text)
        if not self._server and value_type in (HostPath, Path):
            return Path(text)
        raise TypeError(f"No {value_type.__name__} can come from another host")


def _with_escapes(plain: object) -> object:
    if isinstance(plain, str):
        return plain.encode(errors="backslashreplace").decode()
    if isinstance(plain, dict):
        return {_with_escapes(key): _with_escapes(value) for key, value in plain.items()}
    if isinstance(plain, list | tuple):
        return tuple(_with_escapes(each) for each in plain)
    return plain
