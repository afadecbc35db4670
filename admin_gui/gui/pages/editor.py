"""The tab in which one source, target or environment is edited."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent

from admin_gui.gui.app.activity import Activity, look
from admin_gui.gui.app.background import LatestJob
from admin_gui.gui.app.installing import INSTALL, install_libraries
from admin_gui.gui.app.load_question import ask_about_loads
from admin_gui.gui.app.node import Node
from admin_gui.gui.app.trial_tips import PREVIEW_TIP, TEST_TIP, TRY_TIP
from admin_gui.gui.app.unsettled_calls import UNSETTLED, CallLeft
from admin_gui.gui.app.workspace import Workspace
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.form.rule_watcher import RuleWatcher
from admin_gui.gui.pages.editor_notice import KEEP_MINE, TAKE_THEIRS, EditorNotice, conflicts_text
from admin_gui.gui.pages.editor_tabs import TabbedForm
from admin_gui.gui.pages.page import Header, Page
from admin_gui.gui.theme import icons
from admin_gui.gui.tree import tree_rows
from admin_gui.gui.views.startup_view import details
from admin_gui.gui.widgets import inputs, labels, layouts, notice_bar, text
from admin_gui.gui.widgets.greying import grey_out
from admin_gui.model.connection import CallCutOff
from admin_gui.model.consent import ConsentNeeded
from admin_gui.model.entries import Kind
from admin_gui.model.entry_draft import EntryDraft
from admin_gui.model.errors import Cancelled
from admin_gui.model.listed_environment import ListedEnvironment
from admin_gui.model.saved_settings import DraftState, SavedSettings, SaveOutcome
from admin_gui.model.standard_settings import PROPERTIES
from admin_gui.model.startup import Startup
from admin_gui.model.status import WorkerState
from admin_gui.sdk.errors import AdminError
from admin_gui.service import Host, Request

#: What the header needs beside the environment's name, with the buttons' longer titles.
_HEADER_CHARACTERS = 105
_EDITS_STAY = "You can go on editing. Your edits stay here, to be saved once the server is back."
_UNSETTLED_SAVE = (
    "It is not yet known whether your save was carried out. "
    "The window finds out as soon as the server answers. Your edits stay here."
)


class Editor(Page):
    """Shows a draft in a form. Typing makes no call, and only the window's thread has the draft."""

    def __init__(self, workspace: Workspace, activity: Activity, draft: EntryDraft) -> None:
        super().__init__(draft.view.folder, draft.entry.name)
        self.draft = draft
        self._workspace = workspace
        self._activity = activity
        self._environment = workspace.environments[self.folder]
        #: Why the saved settings cannot be read, if they cannot.
        self._reading_error = ""
        self._is_saving = False
        self._read_while_saving: SavedSettings | None = None
        #: Whether a save was sent, and it is not yet known what became of it.
        self._is_save_unsettled = False
        self._may_need_load = True
        self._testing = LatestJob(self.background)
        self.rules = RuleWatcher(draft, self.background)

        self.header = self._make_header()
        self.header.setParent(self)  # before the form is, so that Tab comes to it first
        self.form = TabbedForm(draft, self.background, self)
        self.notice = EditorNotice(draft, self.form)
        self.result = notice_bar.NoticeBar()
        parts = (self.header, self.notice, self.result, self.form)
        self.setLayout(layouts.column(*parts, gap=0, grow=self.form))

        self.form.changed.connect(self._edited)
        self.rules.changed.connect(self.form.refresh)
        # The form tells of an undo while the stack has not yet moved.
        self.form.undo_stack.canUndoChanged.connect(self.changed)
        self.form.undo_stack.canRedoChanged.connect(self.changed)
        self.notice.resolved.connect(self._resolve)
        self.notice.contents_wanted.connect(self.contents_pressed)
        self.notice.load_question_wanted.connect(self._ask_about_load)
        self.notice.libraries_wanted.connect(self._install)
        activity.changed.connect(self._show_state)
        activity.changed.connect(self._show_notice)
        self._show()

    def _make_header(self) -> Header:
        self.state = labels.ElidedLabel()
        self.preview_button = inputs.button("Preview…", self.preview_pressed.emit)
        self.preview_button.setToolTip(PREVIEW_TIP)
        self.try_button = inputs.button("Try…", self.try_pressed.emit)
        if self.draft.entry.kind == Kind.SOURCE:
            tip = "See its first events, with the values shown here. Nothing moves."
        else:
            tip = TRY_TIP
        self.try_button.setToolTip(tip)
        self.test_button = inputs.button("Test", self.test)
        self.test_button.setToolTip(f"{TEST_TIP} (Ctrl+T)")
        self.contents_button = inputs.button("Contents", self.contents_pressed.emit)
        self.contents_button.setToolTip("See what it holds, and whether that is right (Ctrl+I)")
        buttons = (self.contents_button, self.preview_button, self.try_button, self.test_button)
        for button in buttons:
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves the cursor in its field
        return Header(self.state, *buttons)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Has the buttons say what they act on, where there is room for that."""
        room = self.width() - self.header.chip.sizeHint().width()
        has_room = room >= _HEADER_CHARACTERS * self.fontMetrics().averageCharWidth()
        self.test_button.setText("Test Settings" if has_room else "Test")
        self.try_button.setText("Try Events…" if has_room else "Try…")
        self.preview_button.setText("Preview Output…" if has_room else "Preview…")

    @property
    def is_dirty(self) -> bool:
        """Whether it has unsaved edits."""
        return self.draft.is_dirty

    @property
    def can_be_saved(self) -> bool:
        """Whether its server is there, and has answered the last save."""
        return not self._is_save_unsettled and self._workspace.outage(self.folder) is None

    @property
    def node(self) -> Node:
        """The row of the tree that stands for it."""
        return Node.of_entry(self.folder, self.draft.entry.name)

    def focus(self) -> None:
        """Gives the keyboard to the first field."""
        self.form.focus_first()

    def shut(self) -> None:
        """Ends a Test that is under way."""
        self.rules.cancel()
        super().shut()
        self._testing.cancel()
        self.form.shut()

    def follow(self, environment: ListedEnvironment) -> None:
        """Shows the environment's name and colour, or why it cannot be opened."""
        self._environment = environment
        self._show()

    def show_outdated(self, is_outdated: bool) -> None:
        """Leaves the form its colours, since editing goes on."""
        grey_out(self.result, is_outdated)

    def follow_settings(self, on_disk: SavedSettings) -> None:
        """Shows what is saved now, under the edits."""
        if self._is_saving:
            self._read_while_saving = on_disk
            return
        self._reading_error = on_disk.error
        if on_disk.error:
            self._show()
        else:
            self._change_draft(partial(self.draft.follow, on_disk))

    def _change_draft(self, change: Callable[[], object]) -> None:
        """Makes a change to the draft, and touches the fields only if they must follow."""
        layout = self.draft.layout
        basis = self._basis_of_fields()
        change()
        if self.draft.is_gone and not self.is_dirty:
            self.finished.emit()
            return
        if self.draft.layout is not layout:
            self.form.rebuild()
        elif self._basis_of_fields() != basis:
            self.form.refresh()
        self.rules.follow()
        self._show()

    def _basis_of_fields(self) -> object:
        """Returns all that the fields' values and faults depend on."""
        draft = self.draft
        on_disk = draft.on_disk
        checked_against = (on_disk.secret_marks, on_disk.known_names, on_disk.type_versions)
        return draft.saved, set(draft.edits), draft.strays, checked_against

    def _edited(self) -> None:
        self.draft.conflicts &= self.draft.edits.keys()
        self.rules.follow()
        self._cancel_test()  # what the bar says was true of other values
        self._show_notice()
        self.changed.emit()

    def _show(self) -> None:
        entry = self.draft.entry
        found = self.draft.type
        is_environment = entry.kind == Kind.ENVIRONMENT
        self.name = entry.name
        self.title = entry.name or "Settings"
        if is_environment:
            self.icon = icons.icon("settings")
        else:
            self.icon = tree_rows.type_icon(found)
        subtitle = f"{found.name} {found.version}" if found else entry.type
        self.header.set(self._environment, self.icon, self.title, subtitle)
        self.header.subtitle.setToolTip(text.tooltip(found.summary if found else ""))
        self.test_button.setVisible(not is_environment)
        self.contents_button.setVisible(entry.kind == Kind.TARGET)
        self.try_button.setVisible(found is not None)
        self.preview_button.setVisible(found is not None and found.has_preview)
        self._show_state()
        self._show_notice()
        self.changed.emit()

    def _show_state(self) -> None:
        entry = self.draft.entry
        outage = self._workspace.outage(self.folder)
        for button in (self.preview_button, self.try_button, self.contents_button):
            button.setEnabled(outage is None)
        self.test_button.setEnabled(outage is None and self.draft.type is not None)
        state: str
        if outage:
            state = outage.state
        elif entry.kind == Kind.ENVIRONMENT:
            state = ""
        elif self.draft.view.is_enabled(entry):
            state = self._activity.standing(self.folder, entry.name)
        else:
            state = WorkerState.DISABLED
        if state:
            self.state.set(state, *look(state))
        else:
            self.state.set("")

    def _show_notice(self) -> None:
        if self._is_save_unsettled:
            self.notice.say("warning", _UNSETTLED_SAVE)
            return
        if self._workspace.outage(self.folder):
            self.notice.say("info", _EDITS_STAY)
            return
        reading = self._activity.reading(self.folder, self.draft.entry.name)
        self.notice.refresh(self._environment.error or self._reading_error, reading)

    def _resolve(self, keep_mine: bool) -> None:
        self.draft.resolve(keep_mine=keep_mine)
        self.form.refresh()
        self._edited()

    def save(self) -> bool:
        """Saves the edits, and returns whether none is left."""
        self.form.commit()
        if not self.is_dirty:
            return True
        with prompts.reporting(self, f"Cannot save {self.title}"):
            self._refuse_unless_savable()
            while not self._try_to_save():
                if not self._ask_about_conflicts():
                    return False
            self._show_refusals()
            if self._may_need_load:
                self._ask_about_load()
        return not self.is_dirty

    def _refuse_unless_savable(self) -> None:
        if self._is_save_unsettled:
            raise AdminError(_UNSETTLED_SAVE)
        outage = self._workspace.outage(self.folder)
        if outage:
            raise AdminError(f"{outage.reason} {_EDITS_STAY}")

    def _ask_about_load(self) -> None:
        entry = self.draft.entry
        if entry.kind == Kind.TARGET:
            ask_about_loads(self._workspace, self, self.folder, [entry.name])
        elif entry.kind == Kind.ENVIRONMENT:  # such as its mask key
            ask_about_loads(self._workspace, self, self.folder)

    def _try_to_save(self) -> bool:
        """Returns False if there is a conflict."""
        state = self.draft.state()
        self._is_saving = True
        try:
            outcome = self._workspace.save(self, self.folder, f"Saving {self.title}", state)
            self._change_draft(partial(self.draft.follow_save, outcome))
        except UNSETTLED as call:
            self._find_out_about_save(call, state)
            raise Cancelled from None
        finally:
            if not self._is_save_unsettled:
                self._end_saving()
        self._note_saved(state, outcome)
        return outcome.is_saved

    def _note_saved(self, sent: DraftState, outcome: SaveOutcome) -> None:
        self._may_need_load = outcome.may_need_load
        earlier_secrets = sent.secret_marks or {}
        is_secret_gone = not earlier_secrets.items() <= outcome.settings.secret_marks.items()
        if outcome.is_saved and is_secret_gone:
            self.form.undo_stack.clear()  # no step can bring it back

    def _find_out_about_save(self, call: CallCutOff | CallLeft, sent: DraftState) -> None:
        """Meanwhile the saved settings are held back, or the save would pass for another's."""
        self._is_save_unsettled = True
        self.result.hide()
        self._show_notice()
        # Through its own `background`, which drops them once the tab is closed.
        post = self.background.post
        self._workspace.unsettled.add(
            call,
            lambda outcome: post(partial(self._take_late_outcome, sent, outcome)),
            lambda error: post(partial(self._take_late_error, error)),
        )

    def _take_late_outcome(self, sent: DraftState, outcome: SaveOutcome) -> None:
        self._is_save_unsettled = False
        self._change_draft(partial(self.draft.follow_late_save, sent, outcome))
        self._note_saved(sent, outcome)
        self._end_saving()
        if outcome.is_saved and outcome.refused:
            self._show_refusals()
        elif outcome.is_saved:
            self.result.say("good", "Your save was carried out.", {"Close": self.result.hide})
        else:
            self._show_error("Your save was not carried out. Your edits are still here.")

    def _take_late_error(self, error: Exception) -> None:
        self._is_save_unsettled = False
        self._end_saving()
        self._show_notice()
        cause = str(error)
        if isinstance(error, ConsentNeeded | Cancelled):
            cause = "Your save was not carried out."
        self._show_error(f"{cause} Your edits are still here.")

    def _end_saving(self) -> None:
        self._is_saving = False
        on_disk = self._read_while_saving
        self._read_while_saving = None
        if on_disk:
            self.follow_settings(on_disk)

    def _ask_about_conflicts(self) -> bool:
        """Returns whether the user has settled them."""
        title = "Two changes to one setting"
        answers = [KEEP_MINE, TAKE_THEIRS]
        answer = prompts.choose(self, title, conflicts_text(self.draft), answers, risky=True)
        if answer is not None:
            self._resolve(answer == KEEP_MINE)
        return answer is not None

    def _show_refusals(self) -> None:
        refusals = self.draft.refusals()
        if not refusals:
            self.result.hide()
            return
        self._show_error(f"Everything is saved but this. {' '.join(refusals.values())}")
        key = next(iter(refusals))
        if key in self.draft.parameters:
            fault = self.draft.fault(key)
            self.form.focus_field(key, fault.cell if fault else None)

    def test(self) -> None:
        """Starts the source or target once with the values shown, and tells how that went."""
        self.form.commit()
        refusals = self.draft.refusals()
        refusals.pop(PROPERTIES, None)
        if refusals:
            self._show_error(" ".join(refusals.values()))
            return
        folder = self.folder
        name = self.draft.entry.name
        settings = self.draft.settings()

        def work(cancel: threading.Event) -> Startup:
            return Host(Request(cancel=cancel)).environment(folder).trials.test(name, settings)

        self.result.say("waiting", "Testing…", {"Cancel": self._cancel_test})
        self._testing.run(work, self._show_test, lambda error: self._show_error(str(error)))

    def _show_test(self, startup: Startup) -> None:
        reason = startup.reason or "It started with the values shown here."
        lines = [f"Test: {startup.state}. {reason}"]
        passed = [f"✓ {name}" for name, is_okay, _ in startup.steps if is_okay]
        if passed:
            lines.append("  ".join(passed))
        buttons: dict[str, Callable[[], object]] = {
            "Details…": partial(prompts.show_text, self, f"Test of {self.title}", details(startup)),
            "Close": self.result.hide,
        }
        if startup.libraries_to_install:
            install = partial(self._install_and_test, startup.libraries_to_install)
            buttons = {INSTALL: install, **buttons}
        icon, _ = look(startup.state)
        self.result.say(icon, "\n".join(lines), buttons)

    def _install(self, libraries: list[str]) -> bool:
        return install_libraries(self._workspace, self, self.folder, libraries)

    def _install_and_test(self, libraries: list[str]) -> None:
        if self._install(libraries):
            self.test()

    def _cancel_test(self) -> None:
        self._testing.cancel()
        self.result.hide()

    def _show_error(self, message: str) -> None:
        self.result.say("error", message, {"Close": self.result.hide})
