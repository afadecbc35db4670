"""The program `target-admin-askpass`, which ssh starts with a question as its argument."""

from __future__ import annotations

import os
import sys
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client

import msgspec

NAME = "target-admin-askpass"
ADDRESS_VARIABLE = "TARGET_ADMIN_ASKPASS_ADDRESS"
KEY_VARIABLE = "TARGET_ADMIN_ASKPASS_KEY"


class SshQuestion(msgspec.Struct, frozen=True):
    """What ssh has given to the program."""

    text: str
    #: The value of `SSH_ASKPASS_PROMPT`.
    hint: str


def main() -> None:
    """Prints the user's answer, or fails if there is none."""
    if ADDRESS_VARIABLE not in os.environ:
        sys.exit(f"{NAME} is started by ssh, for the window of target-admin.")
    # A server may word its question in any encoding.
    text = " ".join(sys.argv[1:]).encode(errors="replace").decode()
    question = SshQuestion(text, os.environ.get("SSH_ASKPASS_PROMPT", ""))
    key = bytes.fromhex(os.environ[KEY_VARIABLE])
    try:
        with Client(os.environ[ADDRESS_VARIABLE], authkey=key) as connection:
            connection.send_bytes(msgspec.msgpack.encode(question))
            answer = connection.recv_bytes()
    except (OSError, EOFError, AuthenticationError):
        sys.exit(1)
    sys.stdout.buffer.write(answer + b"\n")
