"""Says what each of the replicator's status messages calls for."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple

from admin_gui.builtin.replicator.errors import BadData, shown_bytes
from admin_gui.builtin.replicator.messages.elements import Element
from admin_gui.sdk.events import CLEARING_COMMANDS, LOSS_COMMAND


class NoticeLevel(Enum):
    """How the operator learns of something."""

    NONE = auto()
    LOG = auto()
    WARNING = auto()
    STOP = auto()


class Reaction(NamedTuple):
    """What a status means, and what the source does."""

    meaning: str
    level: NoticeLevel = NoticeLevel.LOG
    #: The command that targets get, if any.
    command: str | None = None

    @property
    def clears_file(self) -> bool:
        """Tells whether targets are to empty or remove the file."""
        return self.command in CLEARING_COMMANDS


#: After these, messages are numbered anew.
SESSION_CODES = ("STRT", "REST", "TERM")
APPLICATION_MESSAGE = "C5DA"
_INITIAL_STATE = "initialState"
_UTILITY = "utility"
_MAY_DIFFER = "so targets may differ from the file until a new initial state"
_REACTIONS = {
    "INIT": Reaction("an initial state has begun", command=_INITIAL_STATE),
    "CMPL": Reaction("an initial state has ended", command=_INITIAL_STATE),
    "ERRO": Reaction("an initial state or a request failed", NoticeLevel.WARNING, _INITIAL_STATE),
    "LOST": Reaction("data may have been lost", NoticeLevel.STOP, LOSS_COMMAND),
    "DCMP": Reaction("a record could not be decompressed", NoticeLevel.STOP, LOSS_COMMAND),
    "DEAC": Reaction("replication was switched off, so there may be a gap", NoticeLevel.WARNING),
    "REAC": Reaction("replication is on again, after what may be a gap", NoticeLevel.WARNING),
    "STRT": Reaction("it has started"),
    "REST": Reaction("it has started again after a crash"),
    "TERM": Reaction("it has ended"),
    "LODS": Reaction("a load has begun", command=_UTILITY),
    "LODE": Reaction("a load has ended", command=_UTILITY),
    "UPDS": Reaction("a mass update has begun", command=_UTILITY),
    "UPDE": Reaction("a mass update has ended", command=_UTILITY),
    "SAVS": Reaction(f"a restore has begun, {_MAY_DIFFER}", NoticeLevel.WARNING, _UTILITY),
    "SAVE": Reaction(f"a restore has ended, {_MAY_DIFFER}", NoticeLevel.WARNING, _UTILITY),
    "RESS": Reaction("a regenerate or a backout has begun", NoticeLevel.WARNING, _UTILITY),
    "RESE": Reaction("a regenerate or a backout has ended", NoticeLevel.WARNING, _UTILITY),
    "RPLS": Reaction("a replay has begun", command=_UTILITY),
    "RPLE": Reaction("a replay has ended", command=_UTILITY),
    APPLICATION_MESSAGE: Reaction("an application has sent a message", NoticeLevel.NONE, "message"),
    **dict.fromkeys(
        ("REFR", "REFG"), Reaction("its definitions were reloaded, so a layout may have changed")
    ),
    **dict.fromkeys(("SUBS", "TRSP"), Reaction("it has answered a request")),
    "OPEN": Reaction("a destination was opened"),
    "CLOS": Reaction("a destination was closed"),
    "DFUL": Reaction("a destination is full"),
    "DERR": Reaction("a destination has failed"),
    "DBCO": Reaction("a database has connected"),
    "DBDI": Reaction("a database has disconnected"),
    "DBNP": Reaction("a database is absent"),
    "IQOP": Reaction("an input queue was opened"),
    "IQCL": Reaction("an input queue was closed"),
    **dict.fromkeys(
        ("SLON", "SLOF", "SLDO", "SLDF", "SLDS", "SLDR", "SLDD", "SLTI", "SLTN"),
        Reaction("the state of its spill log has changed"),
    ),
    **dict.fromkeys(("HRBT", "RSTA", "ASEC"), Reaction("a routine report", NoticeLevel.NONE)),
}
_NEW_FIELDS = Reaction(
    "a utility has changed the file's fields, so check its layout", NoticeLevel.WARNING, _UTILITY
)
#: By the function byte of the status AUTI.
_UTILITY_REACTIONS = {
    0x48: Reaction("a utility has emptied the file", command="refresh"),
    0x44: Reaction("a utility has deleted the file", command="drop"),
    0x57: Reaction("a utility has defined the file", command=_UTILITY),
    0x4B: Reaction("a utility has renamed the file", command=_UTILITY),
    **dict.fromkeys((0x58, 0x59, 0x41, 0x5C, 0x78), _NEW_FIELDS),
    **dict.fromkeys(
        (0x4A, 0x4E, 0x4F, 0x55, 0x68, 0x69, 0x70),
        Reaction("a utility has changed the file's storage or indexes"),
    ),
}


class StatusMessage(NamedTuple):
    """What a URBS says."""

    code: str
    response: int
    subcode: int
    subscription: str
    dbid: int
    fnr: int
    reaction: Reaction

    @classmethod
    def of(cls, element: Element) -> StatusMessage:
        """Reads it, or raises `BadData`."""
        code = element.text(20, 4)
        reaction = _REACTIONS.get(code, Reaction("this status is unknown, and is passed over"))
        if code == "AUTI":
            reaction = _utility_reaction(element)
        return cls(
            code,
            response=element.number(32, 4),
            subcode=element.number(36, 4),
            subscription=element.text(56, 8),
            dbid=element.number(92, 2),
            fnr=element.number(94, 2),
            reaction=reaction,
        )

    def sentence(self, file_name: str) -> str:
        """Returns it in words."""
        text = f"The replicator reports {self.code!r}"
        if self.fnr:
            text += f" for {file_name or 'the file'} ({self.dbid}/{self.fnr})"
        if self.response:
            text += f" with the response code {self.response}, subcode {self.subcode}"
        return f"{text}: {self.reaction.meaning}."


def _utility_reaction(element: Element) -> Reaction:
    data = element.data()
    if len(data) < 7 or not data.startswith("URBSU".encode(element.codec)):
        raise BadData(
            f"The status AUTI does not say what the utility did. Its data: {shown_bytes(data)}."
        )
    unknown = Reaction(
        f"a utility's function {data[6]:02X} is unknown", NoticeLevel.WARNING, _UTILITY
    )
    reaction = _UTILITY_REACTIONS.get(data[6], unknown)
    if reaction.clears_file and not element.number(94, 2):
        raise BadData(f"The status AUTI says that {reaction.meaning}, but names no file.")
    return reaction
