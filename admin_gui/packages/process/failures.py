"""Turns what a package raised into a reason and a traceback without our own frames."""

from __future__ import annotations

import os
import re
import sys
import traceback
from collections.abc import Iterator, Sequence
from traceback import FrameSummary, TracebackException

import admin_gui
from admin_gui.packages.process.channel import SCRATCH_PREFIX
from admin_gui.sdk.errors import AdminError, MissingLibrary
from admin_gui.sdk.shell import PYTHON, command_line

MAX_REASON = 20_000

_PROGRAM = os.path.dirname(admin_gui.__file__)
_BUILTIN = os.path.join(_PROGRAM, "builtin", "")
_PYTHON = os.path.dirname(os.__file__)
#: A frame in a file whose path starts so is not shown.
_MACHINERY = (
    *(os.path.join(_PROGRAM, folder, "") for folder in ("packages", "adapter", "sdk")),
    os.path.join(_PYTHON, "importlib", ""),
    "<frozen importlib",
    "<string>",
)
_PLUGGY = f"{os.sep}pluggy{os.sep}_"
#: Matches the scratch folder in the quoted path of a file that was unpacked there.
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

#: Follows an `ImportError`, once this process's package is known to lack a requirement.
import_advice = ""
#: A file with one of these in its path is a library's. Installed requirements add their folder.
library_folders = ["site-packages", "dist-packages"]


class ForeignError(Exception):
    """Stands for what was raised in another language, with its `place` and its stack trace."""

    def __init__(self, words: str, place: str, traceback: str) -> None:
        super().__init__(words)
        self.place = place
        self.traceback = traceback


def reason(error: BaseException, subject: str) -> str:
    """Returns a sentence such as `Import failed at audit.py:3: KeyError: 'x'`.

    An `AdminError` is in the user's words already, and is left as it is.
    """
    if isinstance(error, AdminError) and _message(error):
        return _message(error)
    if isinstance(error, ForeignError):
        return f"{subject} failed{error.place}: {_message(error)}"
    frames = list(traceback.extract_tb(error.__traceback__))
    if isinstance(error, SyntaxError) and error.filename and not error.filename.startswith("<"):
        frames.append(FrameSummary(error.filename, error.lineno, ""))
    module = _missing_module(error)
    if module and _ends_in_builtin_code(frames):
        # A line of the program's own would tell the operator nothing.
        return missing_module_text(module)
    return f"{subject} failed{place(frames)}: {_cause(error)}"


def traceback_text(error: BaseException) -> str:
    """Returns an error's traceback, or nothing if none of the package's code took part."""
    if isinstance(error, ForeignError):
        return error.traceback
    whole = TracebackException.from_exception(error)
    shows_code = isinstance(error, SyntaxError)
    for part in _with_causes(whole):
        part.stack[:] = _without_ours(part.stack)
        if part.stack:
            shows_code = True
    if not shows_code:
        return ""
    return _UNPACKED.sub("", "".join(whole.format()))


def stack_text(frames: Sequence[FrameSummary]) -> str:
    """Returns a stack as a traceback shows it, or nothing if all of it is ours."""
    lines = traceback.format_list(_without_ours(frames))
    if not lines:
        return ""
    return _UNPACKED.sub("", "Stack (most recent call last):\n" + "".join(lines))


def place(frames: Sequence[FrameSummary]) -> str:
    """Returns words such as ` at audit.py:12` for the innermost line that is the user's own.

    Without one they name the outermost line in a library, and without that they are empty.
    """
    own = []
    in_libraries = []
    for frame in _without_ours(frames):
        if any(folder in frame.filename for folder in library_folders):
            in_libraries.append(frame)
        elif not _is_part_of_python(frame.filename):
            own.append(frame)
    if own:
        frame = own[-1]
    elif in_libraries:
        frame = in_libraries[0]
    else:
        return ""
    return f" at {os.path.basename(frame.filename)}:{frame.lineno}"


def missing_library(error: BaseException) -> str:
    """Returns pip's name of the library for want of which an error was raised, or nothing."""
    if isinstance(error, MissingLibrary):
        return error.library
    if import_advice:  # the package has declared what it lacks
        return ""
    module = _missing_module(error)
    if module:
        return library_of(module)
    return ""


def missing_module_text(module: str) -> str:
    """Returns two sentences, which name a library that is missing and say what to install."""
    return f'The library "{module}" is missing. Install {library_of(module)}.'


def install_command(libraries: Sequence[str]) -> str:
    """Returns the command that installs some libraries, or nothing if there are none."""
    if not libraries:
        return ""
    return command_line(PYTHON, "-m", "pip", "install", *libraries)


def library_of(module: str) -> str:
    """Returns pip's name of the library that has a module."""
    top = module.partition(".")[0]
    return _DISTRIBUTIONS.get(module) or _DISTRIBUTIONS.get(top, top)


def _with_causes(whole: TracebackException) -> Iterator[TracebackException]:
    waiting = [whole]
    while waiting:
        part = waiting.pop()
        yield part
        related = [part.__cause__, part.__context__, *(part.exceptions or ())]
        waiting += [each for each in related if each]


def _is_part_of_python(file: str) -> bool:
    return file.startswith((_PYTHON + os.sep, "<"))


def _without_ours(frames: Sequence[FrameSummary]) -> list[FrameSummary]:
    return [
        frame
        for frame in frames
        if not frame.filename.startswith(_MACHINERY) and _PLUGGY not in frame.filename
    ]


def _cause(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        argument = "" if error.code is None else repr(error.code)
        return f"it called sys.exit({argument})."
    if isinstance(error, ImportError) and import_advice:
        return f"{_message(error)}. {import_advice}"
    module = _missing_module(error)
    if module:
        return f'the library "{module}" is missing. Install {library_of(module)}.'
    # The text of a SyntaxError repeats its place.
    message = error.msg if isinstance(error, SyntaxError) else _message(error)
    if not message:
        return type(error).__name__
    return f"{type(error).__name__}: {message}"


def _ends_in_builtin_code(frames: Sequence[FrameSummary]) -> bool:
    shown = _without_ours(frames)
    return bool(shown) and shown[-1].filename.startswith(_BUILTIN)


def _missing_module(error: BaseException) -> str:
    """Returns the name under which a missing library was imported, or nothing."""
    if isinstance(error, ModuleNotFoundError) and error.name and _is_library(error.name):
        return error.name
    return ""


def _is_library(module: str) -> bool:
    """Tells whether pip can supply it, as it cannot a part of Python or of an installed library."""
    if module in _DISTRIBUTIONS:
        return True
    return "." not in module and module not in sys.stdlib_module_names


def _message(error: BaseException) -> str:
    try:
        message = str(error).strip()
    except Exception:
        return ""
    if len(message) <= MAX_REASON:
        return message
    # It is cut between words, so that no half of a secret is left for the mask to miss.
    whole_words = re.split(r"\s(?=\S*$)|^\S*$", message[:MAX_REASON])[0]
    return f"{whole_words} ..."
