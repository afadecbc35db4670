"""The one way in which settings are changed: it asks if it must, and the history records it."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from admin_gui.actions.settings.history_writer import HistoryWriter
from admin_gui.actions.versions import snapshots
from admin_gui.actions.versions.snapshots import FilesSnapshot
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment import registry
from admin_gui.environment.change import Change, changing, on_disk
from admin_gui.environment.folder import Environment
from admin_gui.model.consent import Consent, Question
from admin_gui.model.entries import Kind
from admin_gui.model.standard_settings import NOT_KEPT, records_limit, setting
from admin_gui.packages import trust


@contextlib.contextmanager
def recorded(
    loaded: LoadedEnvironment, summary: str, consent: Consent, *, is_agreed: bool = False
) -> Iterator[Change]:
    """Yields a change, which is written and recorded when the block ends.

    A protected environment asks first, unless the user has seen and agreed to all of it already.
    """
    with changing(loaded.folder, summary) as change:
        yield change
        change.around_write = _around_write(loaded, change, consent, is_agreed)


@contextlib.contextmanager
def editing(
    loaded: LoadedEnvironment, summary: str, consent: Consent, *, is_agreed: bool = False
) -> Iterator[tuple[Change, LoadedEnvironment]]:
    """Yields a `recorded` change, and the environment as it is on disk under that change's lock."""
    with recorded(loaded, summary, consent, is_agreed=is_agreed) as change:
        registry.refuse_copy(change.before)
        yield change, loaded.following(change.before).scanned()


@contextlib.contextmanager
def _around_write(
    loaded: LoadedEnvironment, change: Change, consent: Consent, is_agreed: bool
) -> Iterator[None]:
    tokens = change.secrets.readable_tokens()
    kept_tokens = {name: tokens[name] for name in tokens if name not in change.unused_secrets}
    before = snapshots.take(loaded, change.original, on_disk, change.old_tokens)
    after = snapshots.take(loaded, change.document.to_bytes(), change.content, kept_tokens)
    was_protected = before.loaded.view.is_protected
    if was_protected and not is_agreed:
        _ask(before, after, change.summary, consent)
    if _may_keep_less(before.loaded.environment, after.loaded.environment):
        from admin_gui.actions.records import kept_files  # only now, to keep `set` quick

        kept_files.ask_before_erasing(before.loaded.environment, after.loaded.environment, consent)
    history = HistoryWriter(before)
    history.record_outside_changes()
    yield
    history.record(after, change.summary, change.renamed, consent.reason_to_keep)
    if after.loaded.view.is_protected and not was_protected:
        _accept_running_packages(before.loaded, after.loaded)


def _may_keep_less(before: Environment, after: Environment) -> bool:
    if records_limit(after.context) < records_limit(before.context):
        return True
    for source in after.entries(Kind.SOURCE):
        earlier = before.find(source.name)
        if earlier and setting(source, NOT_KEPT) != setting(earlier, NOT_KEPT):
            return True
    return False


def _ask(before: FilesSnapshot, after: FilesSnapshot, summary: str, consent: Consent) -> None:
    from admin_gui.actions.versions.comparing import differences  # only now, to keep `set` quick

    shown = differences(before, after)
    text = f"{before.loaded.name} is protected. {summary}."
    basis = (summary, before.loaded.folder, before.state(), shown)
    question = Question(text, ["Save"], shown, is_risky=False, asks_for_reason=True)
    consent.require(question, basis)


def _accept_running_packages(before: LoadedEnvironment, after: LoadedEnvironment) -> None:
    """Accepts the packages that could run before an environment became protected."""
    never_accepted = before.view.withheld_packages + before.withheld_library()
    code = after.packages + after.java_library
    trust.accept(after.environment, [each for each in code if each not in never_accepted])
