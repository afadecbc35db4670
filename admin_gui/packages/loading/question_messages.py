"""What passes to and from the child that asks a source or target about unsaved parameters."""

from __future__ import annotations

import msgspec

from admin_gui.packages.launch import Launch
from admin_gui.packages.process.protocol import ChildProtocol


class RulesQuestion(msgspec.Struct, tag=True):
    """Asks which of its rules the parameters break."""

    launch: Launch


class ChoicesQuestion(msgspec.Struct, tag=True):
    """Asks which values it offers for a parameter."""

    launch: Launch
    key: str


class QuestionProgress(msgspec.Struct):
    """Tells what is known so far. It is sent before each call, and nothing in it is masked yet."""

    step: str
    secrets: list[str]
    #: Why there is no answer, if there is none.
    reason: str = ""
    #: pip's names of the libraries for want of which there is no answer.
    libraries_to_install: list[str] = []
    faults: dict[str, str] = {}
    values: list[str] = []


PROTOCOL: ChildProtocol[RulesQuestion | ChoicesQuestion, None, QuestionProgress] = ChildProtocol(
    "admin_gui.packages.loading.question_worker",
    version=1,
    job_type=RulesQuestion | ChoicesQuestion,
    report_type=QuestionProgress,
)
