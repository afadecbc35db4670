"""Runs a test of the commands against the local service, and again against the remote one.

Every test in `tests/cli` and `tests/actions` that uses `admin` does so, unless it has the mark
`local_service` or sets up servers of its own. Elsewhere commands are mostly a means to test
something else, so a test there needs the mark `both_services`.

In the remote run, each environment that a command names is given as a URL of the fixture `remote`.
"""

import contextlib
import os
from enum import StrEnum
from pathlib import Path

import click

from admin_gui.cli import commands
from admin_gui.environment import registry
from admin_gui.sdk.errors import AdminError

_TESTS = Path(__file__).parents[1]
_FOLDERS_OF_COMMANDS = (_TESTS / "cli", _TESTS / "actions")
_NEW_FOLDERS = {("init", "DIR"), ("import", "DIR"), ("clone", "NEW_FOLDER")}
_ENVIRONMENTS = {"DIR", "FROM", "TO"}


class AdminService(StrEnum):
    LOCAL = "local"
    REMOTE = "remote"


def pytest_configure(config):
    config.addinivalue_line("markers", "both_services: its commands also run on a server")
    config.addinivalue_line("markers", "local_service(reason): its commands never run on a server")


def pytest_generate_tests(metafunc):
    test = metafunc.definition
    if "admin" not in metafunc.fixturenames or "remote" in metafunc.fixturenames:
        return
    if test.get_closest_marker("local_service"):
        return
    is_of_commands = any(folder in test.path.parents for folder in _FOLDERS_OF_COMMANDS)
    if is_of_commands or test.get_closest_marker("both_services"):
        metafunc.parametrize("admin_service", list(AdminService))


def with_urls(arguments, remote):
    """Returns a command line whose environments, which come first in it, lie on the server."""
    command = commands.get_command(None, arguments[0]) if arguments else None
    if command is None:
        return arguments
    places = [each for each in command.params if isinstance(each, click.Argument)]
    changed = list(arguments)
    for index, (place, text) in enumerate(zip(places, arguments[1:], strict=False), 1):
        name = place.metavar or place.name.upper()
        if (command.name, name) in _NEW_FOLDERS:
            changed[index] = remote.url(os.path.abspath(text))
        elif name in _ENVIRONMENTS:
            changed[index] = _url_of(text, remote)
    return changed


def _url_of(text, remote):
    """What is no local environment stays as it is: it may be the name of one on the server."""
    with contextlib.suppress(AdminError):
        return remote.url(registry.locate(text))
    folder_or_name, at_sign, version = text.rpartition("@")
    if at_sign:
        return f"{_url_of(folder_or_name, remote)}@{version}"
    return text
