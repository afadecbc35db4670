"""Test and the preview, as the editor calls them."""

import contextlib

from admin_gui.builtin.database.target import Database
from admin_gui.sdk.metadata import typed_values


@contextlib.contextmanager
def _checking(folder, parameters):
    with contextlib.closing(Database()) as target:
        target.checking, target.environment_folder = True, folder
        target.setParameter("Test", typed_values(target.getMetadata(), parameters, folder))
        yield target


def steps(folder, **parameters):
    with _checking(folder, parameters) as target:
        return list(target.verify())


def failed_step(folder, **parameters):
    *passed, last = steps(folder, **parameters)
    assert all(each.is_okay for each in passed) and not last.is_okay
    return last


def previewed(folder, events, **parameters):
    with _checking(folder, parameters) as target:
        return target.preview(list(events))
