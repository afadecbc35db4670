"""Runs vendor_client.py."""

import json
import subprocess
import sys
from pathlib import Path


def ask_vendor(*arguments):
    command = [sys.executable, Path(__file__).with_name("vendor_client.py"), *arguments]
    return json.loads(subprocess.check_output(command))


def read_by_vendor(folder, messages):
    """Returns what the vendor's client has `found` in messages, and in how many `seconds`."""
    path = folder / "messages.hex"
    path.write_text("\n".join(message.hex() for message in messages))
    return ask_vendor("read", path)
