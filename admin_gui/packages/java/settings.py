"""Reads an environment's Java settings, and turns them into the options of a JVM."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from admin_gui.model.packages import JavaSettings
from admin_gui.model.references import REFERENCE, secret_reference
from admin_gui.model.standard_settings import JAVA_HOME, JAVA_LIBRARIES, JAVA_OPTIONS
from admin_gui.packages.java import SDK
from admin_gui.sdk.credentials import credentials_in
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.parameters import Parameter

if TYPE_CHECKING:
    from admin_gui.environment.folder import Environment

#: Matches an option, in which a reference or a quoted text may have spaces, or else a lone quote.
_WORD = re.compile(rf"""(?P<option>(?:{REFERENCE.pattern}|"[^"]*"|'[^']*'|[^\s"'])+)|\S""")
_QUOTED = re.compile(r"""(["'])(.*?)\1""")
#: Stands for an option that holds a secret. A scan leaves it out, as any that names one.
_HIDDEN_OPTION = f"-D{secret_reference(JAVA_OPTIONS.key)}"


def java_settings(environment: Environment) -> JavaSettings:
    """Returns an environment's Java settings, with its folders as absolute paths.

    They reach front ends and the scans on disk, so an option into which a secret was written by
    hand is hidden.
    """
    return JavaSettings(
        home=_folder(environment, JAVA_HOME) or os.environ.get("JAVA_HOME", ""),
        options=_without_secrets(_text(environment, JAVA_OPTIONS)),
        libraries=_folder(environment, JAVA_LIBRARIES),
    )


def jvm_options(settings: JavaSettings) -> list[str]:
    """Returns the JVM's options for a scan, which are those that need no secret.

    Raises `AdminError` if they cannot be read.
    """
    options = [_with_variables(option) for option in _split(settings.options)]
    return [option for option in options if not REFERENCE.search(option)]


def where_to_put(class_name: str, settings: JavaSettings) -> str:
    """Says which jar has a missing class, and where that belongs."""
    folder = settings.libraries or "the Java library folder, which the environment's settings name"
    if class_name.startswith(f"{SDK}."):
        return f"Put the vendor's SDK jar, target-adapter-sdk.jar, in {folder}."
    if class_name.startswith("org.apache.logging.log4j."):
        return f"Put the jars log4j-api and log4j-core in {folder}."
    return f"Put the jar that has it beside the target's jar, or in {folder}."


def expanded_jvm_options(environment: Environment, expand: Callable[[str], str]) -> list[str]:
    """Returns all the JVM's options, for a target. Raises `AdminError` if they cannot be read."""
    # They are split first, so that a secret with a space or a quote in it stays one value.
    return [expand(option) for option in _split(_text(environment, JAVA_OPTIONS))]


def _without_secrets(options: str) -> str:
    def without_secret(word: re.Match[str]) -> str:
        if credentials_in(REFERENCE.sub("", word[0])):
            return _HIDDEN_OPTION
        return word[0]

    return _WORD.sub(without_secret, options)


def _split(options: str) -> Iterator[str]:
    where = f"{JAVA_OPTIONS.label} ({JAVA_OPTIONS.key})"
    for word in _WORD.finditer(options):
        if not word["option"]:
            raise AdminError(f"{where}: a quote is not closed.")
        option = _QUOTED.sub(r"\2", word["option"])
        if not option.startswith("-"):
            raise AdminError(
                f'{where}: "{option}" does not start with a hyphen. Join an option and its value '
                "with =, and put quotes around one that has a space."
            )
        yield option


def _text(environment: Environment, parameter: Parameter) -> str:
    stored = environment.context.own.settings.get(parameter.key, parameter.default)
    return stored.strip() if isinstance(stored, str) else ""


def _folder(environment: Environment, parameter: Parameter) -> str:
    stored = _with_variables(_text(environment, parameter))
    if not stored:
        return ""
    return str(environment.absolute(stored))


def _with_variables(text: str) -> str:
    return REFERENCE.sub(_variable_value, text)


def _variable_value(reference: re.Match[str]) -> str:
    """Returns the value of an ${env:…} that is set, and any other reference as it is."""
    scheme, name = reference.groups()
    if scheme == "env":
        return os.environ.get(name, reference[0])
    return reference[0]
