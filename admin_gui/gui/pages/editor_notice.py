"""The bar above an editor's form, which tells what stands in the way and offers a way on."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QInputDialog

from admin_gui.gui.app.activity import look
from admin_gui.gui.app.concerns import Concern, concerns_of, gravest_concern
from admin_gui.gui.app.installing import INSTALL
from admin_gui.gui.pages.editor_tabs import TabbedForm
from admin_gui.gui.widgets.notice_bar import NoticeBar
from admin_gui.model.entries import Kind
from admin_gui.model.entry_draft import EntryDraft
from admin_gui.model.gone_settings import GoneSetting
from admin_gui.model.packages import TypeDescription
from admin_gui.model.readings import Reading
from admin_gui.sdk.parameters import Parameter

KEEP_MINE = "Keep Mine"
TAKE_THEIRS = "Take Theirs"


def conflicts_text(draft: EntryDraft) -> str:
    """Returns a sentence that names the settings that someone else has changed too."""
    changes = []
    for key in sorted(draft.conflicts):
        saved = draft.saved.get(key)
        parameter = draft.parameters.get(key)
        if isinstance(saved, str) and parameter is not None and not parameter.secret:
            changes.append(f'{draft.label(key)} (to "{saved:.60}")')
        else:
            changes.append(draft.label(key))
    return f"Someone else has changed what you are editing: {', '.join(changes)}."


class EditorNotice(NoticeBar):
    """Shows the most pressing thing about a draft, or hides."""

    #: The user has settled the conflicts. The argument says whether the edits are to stay.
    resolved = Signal(bool)
    contents_wanted = Signal()
    load_question_wanted = Signal()
    #: The argument lists those to install.
    libraries_wanted = Signal(list)

    def __init__(self, draft: EntryDraft, form: TabbedForm) -> None:
        super().__init__()
        self._draft = draft
        self._form = form

    def refresh(self, reading_error: str, reading: Reading | None) -> None:
        """Shows the error that keeps the saved settings from being read, or else what is due."""
        draft = self._draft
        if reading_error:
            advice = "Nothing is saved until that is mended; your edits stay here."
            self.say("error", f"{reading_error} {advice}")
        elif draft.conflicts:
            buttons: dict[str, Callable[[], object]] = {
                KEEP_MINE: partial(self.resolved.emit, True),
                TAKE_THEIRS: partial(self.resolved.emit, False),
            }
            self.say("warning", conflicts_text(draft), buttons)
        elif draft.is_gone:
            cause = f'"{draft.entry.name}" was removed or renamed by someone else.'
            self.say("warning", f"{cause} Saving adds it again.")
        elif draft.type is None:
            self._tell_of_missing_type()
        elif draft.type.missing_library:
            self._tell_of_missing_library(draft.type)
        elif draft.gone_settings():
            self._offer_move(draft.gone_settings()[0])
        else:
            self._tell_of_concern(reading)

    def _tell_of_missing_library(self, description: TypeDescription) -> None:
        buttons: dict[str, Callable[[], object]] = {}
        if description.libraries_to_install:
            buttons[INSTALL] = partial(self.libraries_wanted.emit, description.libraries_to_install)
        self.say("warning", description.missing_library, buttons)

    def _tell_of_concern(self, reading: Reading | None) -> None:
        concern = gravest_concern(reading)
        if concern is None:
            self.hide()
            return
        buttons: dict[str, Callable[[], object]] = {}
        if concern == Concern.NEEDS_LOAD:
            buttons["Choose Whether to Load…"] = self.load_question_wanted.emit
        elif self._draft.entry.kind == Kind.TARGET:
            buttons["Show Contents"] = self.contents_wanted.emit
        icon, _ = look(concern)
        self.say(icon, concerns_of(reading)[concern], buttons)

    def _tell_of_missing_type(self) -> None:
        view = self._draft.view
        entry = self._draft.entry
        # The window's own bar tells of a package that waits to be accepted.
        if entry.kind == Kind.ENVIRONMENT or view.withheld_from(entry) or not view.is_scanned:
            self.hide()
        else:
            self.say("error", f"Its settings are kept. {view.why_missing(entry)}")

    def _offer_move(self, gone: GoneSetting) -> None:
        buttons: dict[str, Callable[[], object]] = {}
        if len(gone.successors) == 1:
            buttons["Move"] = partial(self._move, gone, gone.successors[0])
        else:
            buttons["Move To…"] = partial(self._choose_successor, gone)
        buttons["Drop"] = partial(self._drop, gone)
        consequence = f"{self._draft.entry.name} cannot start until you move or drop it."
        self.say("error", f"{gone.cause} {consequence}", buttons)

    def _choose_successor(self, gone: GoneSetting) -> None:
        by_title = {f"{each.label} ({each.key})": each for each in gone.successors}
        title, is_chosen = QInputDialog.getItem(
            self, "Move a Value", "Move it to:", list(by_title), editable=False
        )
        if is_chosen:
            self._move(gone, by_title[title])

    def _move(self, gone: GoneSetting, successor: Parameter) -> None:
        self._form.commit()
        edits = gone.value.edits_to_move(self._draft.settings(), successor.key)
        self._form.apply(edits, f"Move {gone.value.name}")
        self._form.focus_field(gone.value.table or successor.key)

    def _drop(self, gone: GoneSetting) -> None:
        self._form.commit()
        edits = gone.value.edits_to_drop(self._draft.settings())
        self._form.apply(edits, f"Drop {gone.value.name}")
