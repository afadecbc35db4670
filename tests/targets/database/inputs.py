"""The streams in tests/inputs, whose key is `id`."""

from pathlib import Path

from admin_gui.sdk import read_events

INPUTS = Path(__file__).parents[2] / "inputs"


def events_in(name):
    return list(read_events((INPUTS / f"{name}.jsonl").read_bytes(), key="id"))
