"""The tab in which one source, target or environment is edited."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QInputDialog

from admin_gui.actions.settings import moving_values
from admin_gui.actions.settings.editing import Conflict, EntryDraft
from admin_gui.adapter.settings.gone_settings import GoneSetting
from admin_gui.gui.app.activity import Activity, look
from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.app.workspace import Workspace
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.form.form import Form
from admin_gui.gui.pages.page import Header, Page
from admin_gui.gui.theme import icons
from admin_gui.gui.tree import tree_rows
from admin_gui.gui.views.startup_view import details
from admin_gui.gui.widgets import inputs, labels, layouts, notice_bar, text
from admin_gui.model.listed_environment import ListedEnvironment
from admin_gui.model.standard_settings import PROPERTIES
from admin_gui.model.startup import Startup
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.metadata import describe
from admin_gui.sdk.parameters import Parameter


class Editor(Page):
    def __init__(self, workspace: Workspace, activity: Activity, draft: EntryDraft) -> None:
        super().__init__(draft.setup.folder, draft.entry.name)
        self._workspace, self._activity, self.draft = workspace, activity, draft
        self._is_saving = False
        self._testing = threading.Event()
        self._drawn_from = self._plan()
        self.state = labels.ElidedLabel()
        self.test_button = inputs.button("Test", self.test)
        self.test_button.setToolTip(
            "Start it once with the values shown here, with no events (Ctrl+T)"
        )
        self.try_button = inputs.button("Try…", self.try_pressed.emit)
        self.try_button.setToolTip("Send it events with the values shown here. It really writes.")
        self.preview_button = inputs.button("Preview…", self.preview_pressed.emit)
        self.preview_button.setToolTip("See what it would create, without changing anything")
        self.header = Header(self.state, self.preview_button, self.try_button, self.test_button)
        self.notice, self.result = notice_bar.NoticeBar(), notice_bar.NoticeBar()
        self.form = Form(draft, removable=draft.strays)
        self.form.secret_names = lambda: sorted(
            self.draft.setup.environment.secrets.readable_tokens()
        )
        self.form.refresh()
        self.form.changed.connect(self._edited)
        self.setLayout(
            layouts.column(self.header, self.notice, self.result, self.form, gap=0, grow=self.form)
        )
        activity.changed.connect(self._show_state)
        self._show(workspace.environments[self.folder])

    @property
    def is_dirty(self) -> bool:
        return self.draft.is_dirty

    @property
    def node(self) -> Node:
        return (
            Node(NodeKind.ENTRY, self.folder, self.name)
            if self.name
            else Node(NodeKind.ENVIRONMENT, self.folder)
        )

    def focus(self) -> None:
        self.form.focus_first()

    def shut(self) -> None:
        super().shut()
        self._testing.set()

    def _plan(self) -> object:
        """All that the form's fields depend on."""
        draft = self.draft
        return (
            draft.setup.view.type_of(draft.entry),
            describe(draft.layout[-1:]),
            len(draft.parameters),
            draft.strays,
        )

    def _edited(self) -> None:
        self.draft.conflicts &= self.draft.edits.keys()
        self._cancel_test()  # what the bar says was true of other values
        self._show_notice()
        self.changed.emit()

    def follow(self, environment: ListedEnvironment) -> None:
        if self._is_saving:
            return
        try:
            self.draft.follow(self._workspace.setup(self.folder))
        except AdminError as error:
            self.notice.say(
                "error", f"{error} Nothing is saved until that is mended; your edits stay here."
            )
            return
        if self.draft.is_gone and not self.is_dirty:
            self.finished.emit()
            return
        if self._drawn_from != (plan := self._plan()):
            self._drawn_from, self.form.removable = plan, self.draft.strays
            self.form.rebuild()
        else:
            self.form.refresh()
        self._show(environment)

    def _show(self, environment: ListedEnvironment) -> None:
        entry = self.draft.entry
        found = self.draft.setup.view.type_of(entry)
        self.name = entry.name
        self.title = entry.name or "Settings"
        self.icon = tree_rows.type_icon(found) if entry.name else icons.icon("settings")
        self.header.set(
            environment,
            self.icon,
            self.title,
            f"{found.name} {found.version}" if found else entry.type,
        )
        self.header.subtitle.setToolTip(text.tooltip(found.summary if found else ""))
        self.test_button.setEnabled(found is not None)
        self.test_button.setVisible(bool(entry.name))
        self.try_button.setVisible(found is not None and entry.kind == "target")
        self.preview_button.setVisible(found is not None and found.has_preview)
        self._show_state()
        self._show_notice()
        self.changed.emit()

    def _show_state(self) -> None:
        setup, entry = self.draft.setup, self.draft.entry
        state = (
            self._activity.state(self.folder, entry.name)
            if setup.view.is_enabled(entry)
            else "Disabled"
        )
        self.state.set(state if entry.name else "", *(look(state) if state and entry.name else ()))

    def _show_notice(self) -> None:
        draft = self.draft
        if draft.conflicts:
            choices = {
                "Keep Mine": partial(self._resolve, True),
                "Take Theirs": partial(self._resolve, False),
            }
            self.notice.say("warning", self._conflicts(), dict(choices))
        elif draft.is_gone:
            self.notice.say(
                "warning",
                f'"{self.name}" was removed or renamed by someone else. Saving adds it again.',
            )
        elif self.name and draft.setup.view.withheld_from(draft.entry):
            self.notice.hide()  # the window's own bar says so
        elif (
            self.name
            and not draft.setup.view.type_of(draft.entry)
            and all(draft.setup.scans.values())
        ):
            self.notice.say(
                "error", f"Its settings are kept. {draft.setup.view.why_missing(draft.entry)}"
            )
        elif (found := draft.setup.view.type_of(draft.entry)) and found.missing_library:
            self.notice.say("warning", found.missing_library)
        elif gone := draft.gone_settings():
            self._offer_move(gone[0])
        else:
            self.notice.hide()

    def _offer_move(self, gone: GoneSetting) -> None:
        buttons: dict[str, Callable[[], object]] = {}
        if len(gone.successors) == 1:
            buttons["Move"] = partial(self._move, gone, gone.successors[0])
        else:
            buttons["Move To…"] = partial(self._choose_successor, gone)
        buttons["Drop"] = partial(self._drop, gone)
        self.notice.say(
            "error", f"{gone.cause} {self.name} cannot start until you move or drop it.", buttons
        )

    def _choose_successor(self, gone: GoneSetting) -> None:
        by_title = {f"{each.label} ({each.key})": each for each in gone.successors}
        title, is_chosen = QInputDialog.getItem(
            self, "Move a Value", "Move it to:", list(by_title), editable=False
        )
        if is_chosen:
            self._move(gone, by_title[title])

    def _move(self, gone: GoneSetting, successor: Parameter) -> None:
        self.form.commit()
        self.form.apply(
            moving_values.edits_to_move(self.draft, gone.table, gone.key, successor.key),
            f"Move {gone.name}",
        )
        self.form.focus_field(gone.table or successor.key)

    def _drop(self, gone: GoneSetting) -> None:
        self.form.commit()
        self.form.apply(
            moving_values.edits_to_drop(self.draft, gone.table, gone.key), f"Drop {gone.name}"
        )

    def _conflicts(self) -> str:
        def theirs(key: str) -> str:
            saved, parameter = self.draft.saved.get(key), self.draft.parameters.get(key)
            shown = isinstance(saved, str) and parameter is not None and not parameter.secret
            return self.draft.label(key) + (f' (to "{saved!s:.60}")' if shown else "")

        return f"Someone else has changed what you are editing: {', '.join(map(theirs, sorted(self.draft.conflicts)))}."

    def _resolve(self, keep_mine: bool) -> None:
        self.draft.resolve(keep_mine=keep_mine)
        self.form.refresh()
        self._edited()

    def save(self) -> bool:
        """Whether all edits are saved afterwards."""
        self.form.commit()
        if not self.is_dirty:
            return True
        with prompts.reporting(self, f"Cannot save {self.title}"):
            while not self._try_to_save():
                answer = prompts.choose(
                    self,
                    "Two changes to one setting",
                    self._conflicts(),
                    ["Keep Mine", "Take Theirs"],
                    risky=True,
                )
                if answer is None:
                    return False
                self._resolve(answer == "Keep Mine")
            if refused := self.draft.refusals():
                self.result.say(
                    "error",
                    f"Everything is saved but this. {' '.join(refused.values())}",
                    self._closing(),
                )
                if (key := next(iter(refused))) in self.draft.parameters:
                    self.form.focus_field(
                        key, fault.cell if (fault := self.draft.fault(key)) else None
                    )
            else:
                self.result.hide()
        return not self.is_dirty

    def _try_to_save(self) -> bool:
        secrets = dict(self.draft.setup.environment.secrets.readable_tokens())

        def save() -> None:
            self.draft.save()
            self.draft.faults()  # here, and not on the window's thread

        self._is_saving = True
        try:
            self._workspace.change(self, self.folder, f"Saving {self.title}", save)
        except Conflict:
            return False
        finally:
            self._is_saving = False
            if environment := self._workspace.environments.get(self.folder):
                self.follow(environment)
        if not secrets.items() <= self.draft.setup.environment.secrets.readable_tokens().items():
            self.form.undo_stack.clear()  # the secret that was there is gone, and no step can bring it back
        return True

    def test(self) -> None:
        from admin_gui.actions.running import checking

        self.form.commit()
        if refused := {key: why for key, why in self.draft.refusals().items() if key != PROPERTIES}:
            self.result.say("error", " ".join(refused.values()), self._closing())
            return
        self._testing.set()
        self._testing = cancel = threading.Event()

        def ended(outcome: Startup | Exception) -> None:
            if cancel.is_set():
                return
            if isinstance(outcome, Exception):
                self.result.say("error", str(outcome), self._closing())
                return
            passed = "".join(f"  ✓ {name}" for name, is_okay, _ in outcome.steps if is_okay)
            message = f"Test: {outcome.state}. {outcome.reason or 'It started with the values shown here.'}"
            message += f"\n{passed.strip()}" * bool(passed)
            show = partial(prompts.show_text, self, f"Test of {self.title}", details(outcome))
            self.result.say(look(outcome.state)[0], message, {"Details…": show, **self._closing()})

        self.result.say("waiting", "Testing…", {"Cancel": self._cancel_test})
        work = partial(
            checking.test, self.draft.setup, self.draft.entry, self.draft.settings(), cancel
        )
        self.background.run(work, ended, ended)

    def _cancel_test(self) -> None:
        self._testing.set()
        self.result.hide()

    def _closing(self) -> dict[str, Callable[[], object]]:
        return {"Close": self.result.hide}
