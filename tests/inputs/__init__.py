"""Event files that show a fault, each of which a test reads."""

from pathlib import Path

INPUTS = Path(__file__).parent
