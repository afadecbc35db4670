"""A source that makes up changes to a VEHICLES file, and goes on after a restart."""

import random
import time
from datetime import UTC, datetime

from admin_gui.sdk import AbstractReader, Event, Layout, Number, ReadContext

__version__ = "1.0"

VEHICLES = 200


class FleetSimulator(AbstractReader):
    """Makes up a steady stream of changes, to have something to watch."""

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
        """Returns the next change, or None while that is not due."""
        now = time.monotonic()
        if now < self.due:
            # This says that there is nothing to read. It ends early when the adapter has news.
            context.wait(self.due - now)
            return None
        # After a delay, at most one second's changes are made up for.
        self.due = max(self.due, now - 1) + random.expovariate(self.parameters["rate"])

        trips, number = divmod(self.count, VEHICLES)
        self.count += 1
        context.offset = self.count
        record = {
            "ISN": number + 1,
            "REG_NUM": f"DA-TA {number + 100}",
            "MILEAGE": 1000 + trips * 40,
        }
        operation = "update" if trips else "insert"
        return Event(operation, "VEHICLES", record, time=datetime.now(UTC))
