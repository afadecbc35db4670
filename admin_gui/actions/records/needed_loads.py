"""Tells which mirrors need a load. Every `set` asks, so it imports nothing that a load runs on."""

from __future__ import annotations

from pathlib import Path

from admin_gui.actions.running import run_state
from admin_gui.adapter.journal.store import journal_path
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment


def read(folder: Path) -> dict[str, str]:
    """Returns why each mirror needs a load that does, by its name."""
    if not journal_path(folder).exists():
        return {}
    loaded = LoadedEnvironment.load(folder)
    readings = run_state.readable_overview(loaded, with_figures=False).readings
    return {name: each.holdings.why for name, each in readings.items() if each.holdings.needs_load}
