"""Tells the kind of a failure's cause from its details, and never from its words."""

from __future__ import annotations

from admin_gui.adapter.workers.messages import FailureDetails
from admin_gui.model.failure_causes import FailureCause


def failure_cause(details: FailureDetails, *, was_up: bool) -> FailureCause:
    """Returns the most telling cause that applies."""
    if details.is_login_refused:
        return FailureCause.LOGIN
    if details.needs_setting:
        return FailureCause.SETTING
    if details.needs_position:
        return FailureCause.POSITION
    if details.digest:
        return FailureCause.MESSAGE
    if details.blames_record:
        return FailureCause.RECORD
    if details.cause:
        return details.cause
    return FailureCause.OTHER if was_up else FailureCause.START
