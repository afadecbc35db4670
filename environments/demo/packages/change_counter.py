"""The smallest useful target. Copy this file and ChangeCounter.png to start one of your own."""

from collections import Counter

from admin_gui.sdk import AbstractTarget, Event

__version__ = "1.0"


class ChangeCounter(AbstractTarget):
    """Counts the changes to each file, and logs the totals when the adapter stops."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()

    def count(self, event: Event) -> None:
        """Counts one event, by its file and its operation."""
        self.counts[f"{event.file_name} {event.operation}"] += 1

    populate = insert = update = delete = count

    def close(self) -> None:
        """Logs the totals."""
        for what, count in sorted(self.counts.items()):
            self.log.info("%s: %d", what, count)
