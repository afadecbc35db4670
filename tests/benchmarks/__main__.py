"""Runs every benchmark, or those named, each in its own process, and prints a Markdown table."""

import subprocess
import sys
from pathlib import Path

every = sorted(
    path.stem
    for path in Path(__file__).parent.glob("[a-z]*.py")
    if "\ndef measure(" in path.read_text()
)
print("| work | ours | against | ratio | target |\n|---|---|---|---|---|", flush=True)
script = "from tests.benchmarks import timing, {0}; timing.report({0}.measure())"
failed = [
    name
    for name in sys.argv[1:] or every
    if subprocess.run([sys.executable, "-c", script.format(name)]).returncode
]
sys.exit(f"Did not finish: {', '.join(failed)}" if failed else 0)
