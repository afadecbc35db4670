"""Says which command deals with each concern about a target's data."""

from __future__ import annotations

from admin_gui.gui.app.concerns import Concern
from admin_gui.gui.commands import records, set_aside, target_data
from admin_gui.gui.commands.command import WindowCommand
from admin_gui.model.readings import Reading

_REMEDIES: dict[Concern, WindowCommand] = {
    Concern.NEEDS_LOAD: target_data.choose_load,
    Concern.DIFFERS: target_data.repair,
    Concern.LEFT_OVER: target_data.verify,
    Concern.SET_ASIDE: set_aside.show_set_aside,
    Concern.PARTLY_LOADED: records.show_kept_records,
}


def remedy_for(concern: Concern, reading: Reading) -> WindowCommand:
    """Returns the command that is due. A resend may have left nothing to repair."""
    if concern == Concern.DIFFERS and reading.verification.is_damage_outdated:
        return target_data.verify
    return _REMEDIES[concern]
