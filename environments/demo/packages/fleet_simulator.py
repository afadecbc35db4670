"""A source that makes up changes to a VEHICLES file, and goes on after a restart."""

import math
import random
import time
from datetime import UTC, datetime

from admin_gui.sdk import AbstractReader, Event, Layout, Number, ReadContext

__version__ = "1.1"

VEHICLES = 200
#: The pace rises and falls once in so many seconds, so that the charts have something to show.
WAVE_SECONDS = 120


class FleetSimulator(AbstractReader):
    """Makes up a steady stream of changes, to have something to watch."""

    # Reading takes nothing away, so Try and Preview may look at its events.
    can_peek = True

    def getMetadata(self) -> Layout:
        """Returns the parameters, from which the editor is drawn."""
        return [
            Number(
                "rate",
                "Changes a second",
                default=20,
                minimum=1,
                maximum=1000,
                whole=True,
                required=True,
                help="On average. The pace rises and falls.",
            )
        ]

    def open(self, context: ReadContext) -> None:
        """Goes on from the offset that came with the last event in the journal."""
        self.count: int = context.offset or 0
        self.due = time.monotonic()

    def eof(self) -> bool:
        """Returns False, since this source never ends."""
        return False

    def read(self, context: ReadContext) -> Event | None:
        """Returns the initial state and then the changes, or None while the next is not due."""
        if context.until_idle:
            # Such a run delivers what is there already, and nothing of this source is.
            context.wait(0.1)
            return None
        now = time.monotonic()
        if now < self.due:
            # This says that there is nothing to read. It ends early when the adapter has news.
            context.wait(self.due - now)
            return None

        trips, number = divmod(self.count, VEHICLES)
        if trips:
            # After a delay, at most one second's changes are made up for.
            self.due = max(self.due, now - 1) + random.expovariate(self.pace())
        self.count += 1
        context.offset = self.count
        record = {
            "ISN": number + 1,
            "REG_NUM": f"DA-TA {number + 100}",
            "MILEAGE": 1000 + trips * 40,
        }
        operation = "update" if trips else "populate"
        return Event(operation, "VEHICLES", record, time=datetime.now(UTC), key=["ISN"])

    def pace(self) -> float:
        """Returns how many changes a second are due at present."""
        wave = math.sin(2 * math.pi * time.time() / WAVE_SECONDS)
        return float(self.parameters["rate"] * (1 + wave / 2))
