"""The environment's Java settings, in the form in which a jar's `Package` carries them to a child."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from admin_gui.model.references import REFERENCE
from admin_gui.model.standard_settings import JAVA_HOME, JAVA_LIBRARIES, JAVA_OPTIONS
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.parameters import Parameter

if TYPE_CHECKING:
    from admin_gui.environment.folder import Environment


class JavaSettings(NamedTuple):
    home: str = ""
    #: As stored, since scans are kept on disk and an option may name a secret.
    options: str = ""
    libraries: str = ""

    @staticmethod
    def of(environment: Environment) -> JavaSettings:
        def text(parameter: Parameter) -> str:
            stored = environment.context.own.settings.get(parameter.key, parameter.default)
            return stored.strip() if isinstance(stored, str) else ""

        def folder(parameter: Parameter) -> str:
            stored = _with_variables(text(parameter))
            return stored and str(environment.absolute(stored))

        home = folder(JAVA_HOME) or os.environ.get("JAVA_HOME", "")
        return JavaSettings(home, text(JAVA_OPTIONS), folder(JAVA_LIBRARIES))

    @staticmethod
    def from_text(text: str) -> JavaSettings:
        return JavaSettings(*json.loads(text or "[]"))

    def to_text(self) -> str:
        return json.dumps(self)

    def arguments(self, expand: Callable[[str], str] | None = None) -> list[str]:
        """The JVM's options. Without `expand`, as in a scan, those that need a secret are left out."""
        # Split first, so that a secret with a space or a quote in it stays one value.
        words = re.findall(
            rf"""((?:{REFERENCE.pattern}|"[^"]*"|'[^']*'|[^\s"'])+)|(\S)""", self.options
        )
        options = []
        for word, _, _, stray in words:
            option = re.sub(r"""(["'])(.*?)\1""", r"\2", word)
            if stray:
                raise AdminError(
                    f"{JAVA_OPTIONS.label} ({JAVA_OPTIONS.key}): a quote is not closed."
                )
            if not option.startswith("-"):
                raise AdminError(
                    f'{JAVA_OPTIONS.label} ({JAVA_OPTIONS.key}): "{option}" does not start with a hyphen. Join an '
                    "option and its value with =, and put quotes around one that has a space."
                )
            if expand:
                options.append(expand(option))
            elif not REFERENCE.search(option := _with_variables(option)):
                options.append(option)
        return options


def _with_variables(text: str) -> str:
    return REFERENCE.sub(
        lambda found: os.environ.get(found[2], found[0]) if found[1] == "env" else found[0], text
    )
