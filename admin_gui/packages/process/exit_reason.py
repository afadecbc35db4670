"""How a child process ended, in words for the user."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

_FRAME = re.compile(r'  File "(.*)", line (\d+) in (.*)')
_ESCAPE = re.compile(r"\\(x[89a-f][0-9a-f]|u[0-9a-f]{4}|U[0-9a-f]{8})")


class Ending(NamedTuple):
    how: Literal["finished", "timed out", "exited", "crashed"]
    #: Such as `timed out after 5 seconds at audit.py:12`, to follow the name of what was running.
    words: str = "finished"
    traceback: str = ""

    def reason(self, subject: str) -> str:
        advice = (
            " If it only needs longer, raise the time limit in the settings."
            if self.how == "timed out"
            else ""
        )
        return f"{subject} {self.words}.{advice}"

    @staticmethod
    def timed_out(seconds: float, stack: Sequence[str]) -> Ending:
        place, traceback = _read_stack(stack, crashed=False)
        return Ending(
            "timed out",
            f"timed out after {seconds:g} second{'s' * (seconds != 1)}{place}",
            traceback,
        )

    @staticmethod
    def died(status: int | None, stack: Sequence[str]) -> Ending:
        import signal

        if status is None:
            return Ending("exited", "closed the connection to this program")
        if 0 <= status < 0xC0000000:
            return Ending("exited", f"ended the process with exit status {status}")
        place, traceback = _read_stack(stack, crashed=True)
        # Windows reports a crash as an NTSTATUS.
        cause = {-each: each.name for each in signal.Signals}.get(status, f"status {status:#x}")
        if cause in ("SIGKILL", "SIGTERM"):
            return Ending("crashed", f"was killed ({cause}), by someone or for want of memory")
        return Ending("crashed", f"crashed Python ({cause}){place}", traceback)


def _read_stack(lines: Sequence[str], *, crashed: bool) -> tuple[str, str]:
    """The place and traceback of the thread that crashed, or else of the main one, which faulthandler writes last."""
    from traceback import FrameSummary

    from admin_gui.packages.loading import failures

    threads = re.split(r"(?m)^(?=(?:Current thread|Thread) 0x)", "".join(lines))
    current = [each for each in threads if crashed and each.startswith("Current")]
    text = _ESCAPE.sub(
        lambda found: chr(min(int(found[1][1:], 16), 0x10FFFF)), (current or threads)[-1]
    )
    frames = [
        FrameSummary(file, int(line), name.strip())
        for file, line, name in reversed(_FRAME.findall(text))
    ]
    return failures.place(frames), failures.stack_text(frames)
