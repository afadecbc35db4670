"""Settings as a command gives them, `KEY=VALUE`, checked by the rules of the editor."""

from __future__ import annotations

from collections.abc import Mapping

from admin_gui.actions.settings.editing import EntryDraft
from admin_gui.model.entries import folded
from admin_gui.model.standard_settings import PROPERTIES
from admin_gui.sdk.errors import AdminError, InvalidValue


def enter_all(draft: EntryDraft, given: Mapping[str, str | None]) -> None:
    """Put the values into the draft, None for the default. One that is at fault raises `AdminError`."""
    keys = []
    for wanted, text in given.items():
        keys.append(key := _key(draft, wanted))
        try:
            draft.set(key, None if text is None else draft.parameters[key].from_command(text))
        except InvalidValue as error:
            raise _at_fault(draft, key, str(error)) from None
    for key in keys:
        if draft.get(key) and (fault := draft.fault(key)):
            raise _at_fault(draft, key, fault.message)


def _at_fault(draft: EntryDraft, key: str, message: str) -> AdminError:
    return AdminError(
        f"{draft.entry.name or draft.setup.name}: {draft.label(key)} ({key.lstrip('@')}): {message}"
    )


def _key(draft: EntryDraft, wanted: str) -> str:
    """A type's own key wins over a standard setting, which `@` then tells apart."""
    if wanted in draft.parameters:
        return wanted
    for spelling in (wanted, f"@{wanted}"):
        if alike := [key for key in draft.parameters if folded(key) == folded(spelling)]:
            return alike[0]
    if draft.entry.name and not draft.setup.view.type_of(draft.entry):
        raise AdminError(f"{draft.entry.name}: {draft.setup.view.why_missing(draft.entry)}")
    what = draft.entry.type or "An environment"
    if wanted == PROPERTIES:
        raise AdminError(f"{what} has no property table.")
    keys = ", ".join(key.lstrip("@") for key in draft.parameters if key != PROPERTIES)
    raise AdminError(f'{what} has no parameter "{wanted}". It has: {keys}.')
