"""A source. It makes up changes to a VEHICLES file, and goes on after a restart from where it was."""

import random
import time
from datetime import UTC, datetime

from admin_gui.sdk import AbstractReader, Event, Layout, Number, ReadContext

__version__ = "1.0"

VEHICLES = 200


class FleetSimulator(AbstractReader):
    """Makes up a steady stream of changes, to have something to watch."""

    def getMetadata(self) -> Layout:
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
        # The journal gives back the offset that came with the last event that it holds.
        self.count: int = context.offset or 0
        self.due = time.monotonic()

    def eof(self) -> bool:
        return False

    def read(self, context: ReadContext) -> Event | None:
        if (early := self.due - time.monotonic()) > 0:
            context.wait(
                early
            )  # says that there is nothing to read now, and ends early when the adapter has news
            return None
        self.due = max(self.due, time.monotonic() - 1) + random.expovariate(self.parameters["rate"])
        trips, number = divmod(self.count, VEHICLES)
        context.offset = self.count = self.count + 1
        record = {
            "ISN": number + 1,
            "REG_NUM": f"DA-TA {number + 100}",
            "MILEAGE": 1000 + trips * 40,
        }
        return Event("update" if trips else "insert", "VEHICLES", record, time=datetime.now(UTC))
