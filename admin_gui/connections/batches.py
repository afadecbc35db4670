"""The size and the time-out of a batch that is sent to a broker."""

from __future__ import annotations

from admin_gui.sdk import Group, Number


def batch_parameters(size: int) -> Group:
    return Group(
        "Batches",
        [
            Number(
                "batchSize",
                "Batch size",
                default=size,
                required=True,
                minimum=1,
                whole=True,
                help="Events after which the broker's confirmation is awaited. A transaction is never split.",
            ),
            Number(
                "batchTimeout",
                "Batch time-out (seconds)",
                default="0.2",
                required=True,
                minimum=0,
                maximum=3600,
                help="The longest that an event waits for its batch to fill.",
            ),
        ],
    )
