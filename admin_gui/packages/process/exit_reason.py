"""How a child process ended, in words for the user."""

from __future__ import annotations

import re
import signal
import sys
from collections.abc import Sequence
from enum import StrEnum
from traceback import FrameSummary

import msgspec

from admin_gui.packages.process import failures
from admin_gui.sdk.plurals import plural

_THREAD_HEADING = re.compile(r"(?m)^(?=(?:Current thread|Thread) 0x)")
_FRAME = re.compile(r'  File "(.*)", line (\d+) in (.*)')
#: How faulthandler writes a character beyond ASCII.
_ESCAPE = re.compile(r"\\(x[89a-f][0-9a-f]|u[0-9a-f]{4}|U[0-9a-f]{8})")
#: Windows reports a crash as an exit status from this one up.
_FIRST_NTSTATUS_ERROR = 0xC0000000


class ExitKind(StrEnum):
    """Tells in which way a child ended."""

    #: Its `work` returned.
    FINISHED = "finished"
    TIMED_OUT = "timed out"
    #: It ended its own process.
    EXITED = "exited"
    CRASHED = "crashed"


class Ending(msgspec.Struct, frozen=True):
    """Tells how a child ended, and where it was then."""

    how: ExitKind
    #: Such as `timed out after 5 seconds at audit.py:12`, to follow the name of what was running.
    words: str = "finished"
    traceback: str = ""

    def reason(self, subject: str) -> str:
        """Returns a sentence about what was running, with advice where there is any."""
        sentence = f"{subject} {self.words}."
        if self.how == ExitKind.TIMED_OUT:
            sentence += " If it only needs longer, raise the time limit in the settings."
        return sentence

    @staticmethod
    def timed_out(seconds: float, stack: Sequence[str]) -> Ending:
        """Returns the ending of a child that ran into its time limit."""
        frames = _frames(stack, has_crashed=False)
        words = f"timed out after {seconds:g} {plural('second', seconds)}{failures.place(frames)}"
        return Ending(ExitKind.TIMED_OUT, words, failures.stack_text(frames))

    @staticmethod
    def died(status: int | None, stack: Sequence[str]) -> Ending:
        """Returns the ending of a child that is gone before its work was done."""
        if status is None:
            return Ending(ExitKind.EXITED, "closed the connection to this program")
        if 0 <= status < _FIRST_NTSTATUS_ERROR:
            return Ending(ExitKind.EXITED, f"ended the process with exit status {status}")
        cause = _cause(status)
        if cause in ("SIGKILL", "SIGTERM"):
            words = f"was killed ({cause}), by someone or for want of memory"
            return Ending(ExitKind.CRASHED, words)
        frames = _frames(stack, has_crashed=True)
        words = f"crashed Python ({cause}){failures.place(frames)}"
        return Ending(ExitKind.CRASHED, words, failures.stack_text(frames))


def _cause(status: int) -> str:
    try:
        return signal.Signals(-status).name
    except ValueError:
        return f"status {status:#x}"


def _frames(stack: Sequence[str], *, has_crashed: bool) -> list[FrameSummary]:
    """Returns the frames of the thread that crashed, or else of the main one, outermost first."""
    threads = _THREAD_HEADING.split("".join(stack))
    if has_crashed:
        threads = [thread for thread in threads if thread.startswith("Current")] or threads
    # faulthandler writes the main thread last.
    text = _ESCAPE.sub(_escaped_character, threads[-1])
    return [
        FrameSummary(file, int(line), name.strip())
        for file, line, name in reversed(_FRAME.findall(text))
    ]


def _escaped_character(escape: re.Match[str]) -> str:
    code_point = int(escape[1][1:], 16)
    return chr(min(code_point, sys.maxunicode))
