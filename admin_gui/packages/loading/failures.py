"""Turns what a package raised into a reason and a traceback without our own frames."""

from __future__ import annotations

import os
import re
import sys
import traceback
from collections.abc import Sequence
from traceback import FrameSummary

import admin_gui
from admin_gui.packages.process.channel import SCRATCH_PREFIX
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.shell import command_line

MAX_REASON = 20_000

_PROGRAM = os.path.dirname(admin_gui.__file__)
_PYTHON = os.path.dirname(os.__file__)
_MACHINERY = (
    *(os.path.join(_PROGRAM, folder, "") for folder in ("packages", "adapter", "sdk")),
    os.path.join(_PYTHON, "importlib", ""),
    "<frozen importlib",
    "<string>",
)
_UNPACKED = re.compile(rf'(?<=")[^"\n]*{SCRATCH_PREFIX}[0-9a-f]+[/\\]')

#: The libraries whose name on PyPI is not the one that is imported.
_DISTRIBUTIONS = {
    "Crypto": "pycryptodome",
    "MySQLdb": "mysqlclient",
    "OpenSSL": "pyOpenSSL",
    "PIL": "Pillow",
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "bson": "pymongo",
    "cassandra": "cassandra-driver",
    "cv2": "opencv-python",
    "dateutil": "python-dateutil",
    "docx": "python-docx",
    "dotenv": "python-dotenv",
    "git": "GitPython",
    "google.protobuf": "protobuf",
    "grpc": "grpcio",
    "jpype": "JPype1",
    "jwt": "PyJWT",
    "kafka": "kafka-python",
    "ldap": "python-ldap",
    "mysql": "mysql-connector-python",
    "paho": "paho-mqtt",
    "psycopg": "psycopg[binary]",
    "psycopg2": "psycopg2-binary",
    "serial": "pyserial",
    "sklearn": "scikit-learn",
    "snowflake": "snowflake-connector-python",
    "stomp": "stomp.py",
    "win32api": "pywin32",
    "win32com": "pywin32",
    "yaml": "PyYAML",
    "zmq": "pyzmq",
}


#: Follows an `ImportError` once it is known that this process's package lacks something that it has declared.
import_advice = ""


class Foreign(Exception):
    """What was raised in another language: its words, its `place`, and its stack trace."""

    def __init__(self, words: str, place: str, traceback: str) -> None:
        super().__init__(words)
        self.place, self.traceback = place, traceback


def reason(error: BaseException, subject: str) -> str:
    """Such as `Import failed at audit.py:3: KeyError: 'x'`. An `AdminError` is already in the user's words."""
    if isinstance(error, AdminError) and (words := _message(error)):
        return words
    if isinstance(error, Foreign):
        return f"{subject} failed{error.place}: {_message(error)}"
    frames = list(traceback.extract_tb(error.__traceback__))
    if isinstance(error, SyntaxError) and error.filename and not error.filename.startswith("<"):
        frames.append(FrameSummary(error.filename, error.lineno, ""))
    return f"{subject} failed{place(frames)}: {_cause(error)}"


def traceback_text(error: BaseException) -> str:
    """Empty if none of the package's code took part."""
    if isinstance(error, Foreign):
        return error.traceback
    whole = traceback.TracebackException.from_exception(error)
    waiting = [whole]
    shows_code = isinstance(error, SyntaxError)
    while waiting:
        part = waiting.pop()
        part.stack[:] = _theirs(part.stack)
        shows_code |= bool(part.stack)
        waiting += [
            each for each in (part.__cause__, part.__context__, *(part.exceptions or ())) if each
        ]
    return _UNPACKED.sub("", "".join(whole.format())) if shows_code else ""


def stack_text(frames: Sequence[FrameSummary]) -> str:
    lines = traceback.format_list(_theirs(frames))
    return _UNPACKED.sub("", "".join(["Stack (most recent call last):\n", *lines])) if lines else ""


def place(frames: Sequence[FrameSummary]) -> str:
    """` at audit.py:12`: the innermost line that is the user's own, not a library's."""
    frames = _theirs(frames)
    beyond_python = [
        each
        for each in frames
        if "site-packages" in each.filename or not _is_pythons(each.filename)
    ]
    own = [each for each in beyond_python if "site-packages" not in each.filename]
    for frame in own[-1:] or beyond_python[:1]:
        return f" at {os.path.basename(frame.filename)}:{frame.lineno}"
    return ""


def install_command(module: str) -> str:
    top = module.partition(".")[0]
    distribution = _DISTRIBUTIONS.get(module) or _DISTRIBUTIONS.get(top, top)
    return command_line(sys.executable, "-m", "pip", "install", distribution)


def _is_pythons(file: str) -> bool:
    return file.startswith((_PYTHON + os.sep, "<"))


def _theirs(frames: Sequence[FrameSummary]) -> list[FrameSummary]:
    pluggy = f"{os.sep}pluggy{os.sep}_"
    return [
        each
        for each in frames
        if not each.filename.startswith(_MACHINERY) and pluggy not in each.filename
    ]


def _cause(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return f"it called sys.exit({'' if error.code is None else repr(error.code)})."
    if isinstance(error, ImportError) and import_advice:
        return f"{_message(error)}. {import_advice}"
    if isinstance(error, ModuleNotFoundError) and (name := error.name) and _is_library(name):
        return f'the library "{name}" is missing. Install it with: {install_command(name)}'
    message = error.msg if isinstance(error, SyntaxError) else _message(error)
    return f"{type(error).__name__}: {message}" if message else type(error).__name__


def _is_library(module: str) -> bool:
    """pip cannot supply a part of Python, or a part of something that is there already."""
    top = module.partition(".")[0]
    return module in _DISTRIBUTIONS or (top not in sys.stdlib_module_names and top == module)


def _message(error: BaseException) -> str:
    try:
        message = str(error).strip()
    except Exception:
        return ""
    # Cut between words, so that no half of a secret is left for the mask to miss.
    return (
        message
        if len(message) <= MAX_REASON
        else re.split(r"\s(?=\S*$)|^\S*$", message[:MAX_REASON])[0] + " ..."
    )
