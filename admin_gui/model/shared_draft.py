"""The draft of several sources or targets at once: the settings that they all have."""

from __future__ import annotations

import copy
from collections import ChainMap, Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from admin_gui.model.draft import Draft, Fault
from admin_gui.model.entry_draft import EntryDraft
from admin_gui.model.hidden_secrets import SEVERAL_SECRETS
from admin_gui.model.naming import short_list
from admin_gui.model.references import (
    is_reference,
    masked_credentials,
    secret_names,
    without_braces,
)
from admin_gui.model.saved_settings import DraftState
from admin_gui.sdk.parameters import (
    Address,
    Boolean,
    Choice,
    Group,
    Layout,
    Parameter,
    Stored,
    String,
)

_LONGEST_QUOTE = 40


class SharedDraft(Draft):
    """Passes each edit on to the drafts of several entries.

    A setting whose values differ is marked, and its field is empty. While it stays so, each entry
    keeps its own value. An edit to the empty value puts each back to its default.
    """

    def __init__(self, members: Sequence[EntryDraft]) -> None:
        self.members = members
        first = members[0]
        shared = [each for each in first.parameters.values() if self._is_shared(each)]
        #: The keys of the settings whose saved values differ.
        self.differing = {each.key for each in shared if len(self._values_of(each)) > 1}
        saved = {each.key: self._shown_value(each) for each in shared}
        super().__init__(
            self._shared_part(first.layout),
            {key: stored for key, stored in saved.items() if stored is not None},
            first.folder,
        )

    def set(self, key: str, stored: Stored | None) -> None:
        """Makes an edit to every member, or takes it back from each."""
        super().set(key, stored)
        for member in self.members:
            member.point_groups_thousands = self.point_groups_thousands
            if key not in self.edits:
                member.edits.pop(key, None)
            elif self.stands_for_several(key) and not stored:
                member.set(key, None)
            else:
                member.set(key, stored)

    def stands_for_several(self, key: str) -> bool:
        """Tells whether the values differ. A secret's field has its own way to clear them."""
        return key in self.differing and not self.parameters[key].secret

    def secret_sharers(self) -> list[str]:
        """Returns the other entries whose secret the edits replace too."""
        users = ChainMap(*(member.on_disk.secret_users for member in self.members))
        return secret_sharers(self.members, lambda name: users.get(name, ()))

    def applies(self, key: str) -> bool:
        """Tells whether the field applies to any member."""
        return any(member.applies(key) for member in self.members)

    def fault(self, key: str) -> Fault | None:
        """Returns a member's fault with a field. It names the member, unless all have it."""
        faults = [member.fault(key) for member in self.members]
        for member, fault in zip(self.members, faults, strict=True):
            if fault is None or not member.needs_showing(key):
                continue
            if faults.count(fault) == len(faults):
                return fault
            return Fault(f"{member.entry.name}: {fault.message}", fault.refused)
        return None

    def dependent_faults(self) -> list[str]:
        """Returns the keys of the fields whose fault an edit to another can end or bring back."""
        keys = {key for member in self.members for key in member.dependent_faults()}
        return sorted(keys & self.parameters.keys())

    def unshown_broken_rules(self) -> list[str]:
        """Returns the members' broken rules at the fields that they do not share."""
        return [
            f"{member.entry.name}, {member.label(key)}: {message}"
            for member in self.members
            for key, message in member.broken_rules.items()
            if key not in self.parameters
        ]

    def states(self) -> list[DraftState]:
        """Returns the drafts of the members that an edit changes, as plain data."""
        return [member.state() for member in self.members if member.is_dirty]

    def _is_shared(self, parameter: Parameter) -> bool:
        """Tells whether the key means the same to every member."""
        meaning = _meaning_of(parameter)
        for member in self.members:
            own = member.parameters.get(parameter.key)
            if own is None or own.key in member.strays or _meaning_of(own) != meaning:
                return False
        return True

    def _values_of(self, parameter: Parameter) -> Counter[str]:
        """Counts the members that have each value in force."""
        key = parameter.key
        in_force = (each.saved.get(key, each.parameters[key].default) for each in self.members)
        return Counter(str(stored or "") for stored in in_force)

    def _shown_value(self, parameter: Parameter) -> Stored | None:
        if parameter.key in self.differing:
            return SEVERAL_SECRETS if parameter.secret else None
        values = [member.saved.get(parameter.key) for member in self.members]
        return next((stored for stored in values if stored is not None), None)

    def _shared_part(self, layout: Layout) -> Layout:
        part: list[Parameter | Group] = []
        for item in layout:
            if isinstance(item, Group):
                inside = self._shared_part(item.parameters)
                if inside:
                    part.append(Group(item.label, inside))
            elif item.key in self.differing:
                part.append(self._marked(item))
            elif self._is_shared(item):
                part.append(item)
        return part

    def _marked(self, parameter: Parameter) -> Parameter:
        """Returns a parameter that says that its values differ, and may be left empty."""
        marked = copy.copy(parameter)
        if isinstance(parameter, Boolean):  # a check box cannot be left empty
            answers = {"true": "Yes", "false": "No"}
            marked = Choice(parameter.key, "", answers, visible_when=parameter.visible_when)
        elif isinstance(parameter, Address):  # an edit to one part would replace each whole address
            marked = String(parameter.key, visible_when=parameter.visible_when)
        marked.default = None
        marked.required = False
        if parameter.secret:
            marked.help = "Each has its own. What you type replaces them all."
            return marked
        marked.label = f"{parameter.label} (differs)"
        if parameter.is_table:
            marked.help = "Each keeps its own rows, unless you enter some. Those replace them all."
        else:
            marked.help = f"Now {self._quoted_values(marked)}. Left empty, each keeps its own."
        return marked

    def _quoted_values(self, parameter: Parameter) -> str:
        quotes = []
        for text, count in self._values_of(parameter).most_common():
            caption = parameter.caption(text)
            if len(caption) > _LONGEST_QUOTE:
                caption = f"{caption[:_LONGEST_QUOTE]}…"
            quote = f'"{caption}"' if text else "empty"
            quotes.append(f"{quote} in {count:,}")
        return short_list(quotes)


def secret_sharers(
    drafts: Sequence[EntryDraft], users_of: Callable[[str], Iterable[str]]
) -> list[str]:
    """Returns the other entries that share a draft's own secret, which an edit replaces."""
    users = {
        user for draft in drafts for name in _replaced_own_secrets(draft) for user in users_of(name)
    }
    return sorted(users - {draft.entry.name for draft in drafts})


def _replaced_own_secrets(draft: EntryDraft) -> Iterator[str]:
    """Yields the names of the secrets that will keep their name, and get what was typed."""
    for key, edit in draft.edits.items():
        if not isinstance(edit, str) or not edit or is_reference(edit):
            continue
        is_secret = key in draft.parameters and draft.parameters[key].secret
        if is_secret or masked_credentials(edit) != edit:  # such as a URL with a password
            own_name = without_braces(f"{draft.entry.name}.{key}")
            freed = secret_names([draft.saved.get(key, "")]) - secret_names([edit])
            yield from (name for name in freed if name.startswith(own_name))


def _meaning_of(parameter: Parameter) -> object:
    """Returns what must agree for one field to stand for the parameters of different types."""
    described = parameter.describe()
    for name in ("help", "default", "required", "visible_when", "formerly"):
        del described[name]
    return described
