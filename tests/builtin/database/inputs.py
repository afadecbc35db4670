"""The streams in tests/inputs, whose key is `id`."""

from admin_gui.sdk import read_events
from tests.inputs import INPUTS


def events_in(name):
    return list(read_events((INPUTS / f"{name}.jsonl").read_bytes(), key="id"))
