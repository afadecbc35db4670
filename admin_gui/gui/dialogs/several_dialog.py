"""The editor of several sources or targets at once."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from admin_gui.gui.dialogs import prompts
from admin_gui.gui.dialogs.choices_dialog import choose_value
from admin_gui.gui.form.form import Form
from admin_gui.gui.form.rule_watcher import RuleWatcher
from admin_gui.gui.widgets import labels
from admin_gui.model.naming import short_list
from admin_gui.model.shared_draft import SharedDraft
from admin_gui.sdk.plurals import counted


class SeveralDialog(prompts.Dialog):
    """Shows the settings that several entries share, and says what Save will change."""

    def __init__(self, parent: QWidget, draft: SharedDraft) -> None:
        first = draft.members[0]
        names = short_list(member.entry.name for member in draft.members)
        title = f"Edit {counted(len(draft.members), first.entry.kind)} in {first.view.name}"
        advice = f"{names}. Only what you change is saved, as one version."
        super().__init__(parent, title, "Save", advice)
        self._draft = draft
        self.form = Form(draft, secret_names=lambda: first.secret_names, choose=self._choose)
        self.rules = RuleWatcher(draft, self.background)
        self._outlook = labels.label(role="muted", wrap=True)
        self.body.addWidget(self.form, 1)
        self.body.addWidget(self._outlook)
        self.form.changed.connect(self.rules.follow)
        self.form.changed.connect(self._show_outlook)
        self.rules.changed.connect(self.form.refresh)
        self.rules.changed.connect(self._show_outlook)
        self._show_outlook()
        self.resize(860, 680)
        self.form.focus_first()

    def reject(self) -> None:
        """Asks before edits are given up."""
        self.form.commit()
        question = "Give up your edits?"
        if not self._draft.is_dirty or prompts.choose(self, "Unsaved edits", question, ["Discard"]):
            super().reject()

    def done(self, result: int) -> None:
        """Ends the checking of rules, and closes."""
        self.rules.cancel()
        super().done(result)

    def _choose(self, key: str, title: str) -> str | None:
        """Asks only one member's server, since failed logins can lock an account."""
        members = self._draft.members
        asked = next((member for member in members if member.applies(key)), members[0])
        return choose_value(self, asked, key, title)

    def _show_outlook(self) -> None:
        draft = self._draft
        first = draft.members[0]
        changed = [member for member in draft.members if member.is_dirty]
        self.error.hide()
        self.main.setEnabled(bool(changed))
        if changed:
            settings = short_list(map(first.label, draft.edits))
            count = counted(len(changed), first.entry.kind)
            outlook = f"Save changes {settings} in {count}."
            sharers = draft.secret_sharers()
            if sharers:
                outlook += f" The secret is shared, and changes for {short_list(sharers)} too."
            self._outlook.setText(" ".join([outlook, *draft.unshown_broken_rules()[:1]]))
        else:
            self._outlook.setText("Nothing is changed yet.")
