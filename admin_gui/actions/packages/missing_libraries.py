"""Installs libraries that a type has found missing, once the user has agreed to them."""

from __future__ import annotations

import re
import socket
import threading
from collections.abc import Sequence

from admin_gui.actions.packages.requirements import OnProgress
from admin_gui.adapter.log import log_file
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status import monitor
from admin_gui.model.consent import Consent, Question
from admin_gui.model.registration import PipLine
from admin_gui.model.status import FAILING
from admin_gui.packages.locations import canonical_name
from admin_gui.packages.requirements import installing, libraries
from admin_gui.sdk.errors import AdminError

_PROGRAM = "target-adapter-admin"
#: A library's name and its extras. So no option, path or URL reaches pip.
_NAME = re.compile(r"([A-Za-z0-9][\w.-]*)(\[[\w,-]+\])?", re.ASCII)


def ask_and_install(
    names: Sequence[str], consent: Consent, on_progress: OnProgress, cancel: threading.Event | None
) -> None:
    """Adds libraries to those that all of this account's packages share."""
    if not names or not all(map(_NAME.fullmatch, names)):
        raise AdminError(f"Only a library's name can be installed, and not: {', '.join(names)}")
    tested = _optional_requirements()
    lines = [tested.get(_key(name), name) for name in names]
    text = (
        f"pip fetches {', '.join(lines)}, and what that needs, for the account "
        f"{log_file.account()} on {socket.gethostname()}. Its code runs with that account's rights."
    )
    if any(_key(name) not in tested for name in names):
        text += (
            "\n\nThe name is taken from what a package imports. "
            "Make sure that it is the library that its author means."
        )
    question = Question(text, ["Install"], is_risky=False, title="Install What Is Missing")
    consent.require(question, ("install libraries", lines))
    earlier = libraries.installation(libraries.SHARED).lines
    all_lines = list({_key(line): line for line in [*earlier, *lines]}.values())
    installing.install(libraries.SHARED, all_lines, lambda line: on_progress(PipLine(line)), cancel)


def failing_for_want_of(loaded: LoadedEnvironment, names: Sequence[str]) -> list[str]:
    """Returns the sources and targets of a running adapter that only these libraries hold up.

    One whose settings have changed since is left out, since the operator must choose between them.
    """
    overview = monitor.overview(loaded, with_figures=False)
    if not overview.status.is_running:
        return []
    failing = []
    for name, reading in overview.readings.items():
        if reading.worker.state not in FAILING or reading.restart_cause:
            continue
        if set(reading.worker.libraries_to_install) & set(names):
            failing.append(name)
    return failing


def _optional_requirements() -> dict[str, str]:
    """Returns the versions that this program works with, by each library's `_key`."""
    import importlib.metadata  # slow to import, and seldom needed

    requirements = importlib.metadata.requires(_PROGRAM) or []
    lines = [requirement.partition(";")[0].strip() for requirement in requirements]
    return {_key(line): line for line in lines}


def _key(line: str) -> str:
    name = _NAME.match(line)
    assert name
    return canonical_name(name[1])
