"""What a front end knows of alerts: who is muted, and how a test went."""

from __future__ import annotations

import msgspec

#: Stands for all of an environment, in the place of a source's or target's name.
ALL = ""
LONGEST_MUTE_SECONDS = 30 * 24 * 3600


class Mute(msgspec.Struct, frozen=True):
    """Holds back the alerts of one source or target, or of `ALL`. It is stored."""

    name: str
    #: In seconds since 1970.
    until: float
    #: The same in words, by the clock of the adapter's machine.
    until_text: str
    account: str

    @property
    def remark(self) -> str:
        """The mute as a sentence, which does not repeat the name."""
        whose = "All alerts" if self.name == ALL else "Its alerts"
        return f"{whose} are muted until {self.until_text}, by {self.account}."


class ReceiverResult(msgspec.Struct, frozen=True):
    """How one receiver took a test."""

    #: Such as "Receiver 1 (On call)". It holds nothing of the URL.
    title: str
    #: Completes a sentence that begins with the title. Empty if it took the test.
    fault: str

    @property
    def text(self) -> str:
        """The result as a sentence."""
        return f"{self.title} {self.fault or 'has taken the test.'}"
