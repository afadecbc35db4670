"""Starts the child's JVM, and puts what goes wrong in it into the user's words."""

from __future__ import annotations

import faulthandler
import logging
import os
import re
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from admin_gui.model.packages import JavaSettings
from admin_gui.packages.java import SDK
from admin_gui.packages.loading import failures
from admin_gui.packages.process import channel
from admin_gui.sdk.errors import AdminError

OLDEST_JAVA = 11

_SET_HOME = "name it as the Java home in the environment's settings"
_LIBRARY = {"win32": "jvm.dll", "darwin": "libjli.dylib"}.get(sys.platform, "libjvm.so")
#: These change when Java is installed.
_USUAL_PLACES = ("/usr/bin/java", "/usr/lib/jvm", "/Library/Java/JavaVirtualMachines")
_PLATFORM = ("java.", "javax.", "jdk.", "sun.", "com.sun.", "org.jpype.")
_WRAPPERS = (
    "java.lang.ExceptionInInitializerError",
    "java.lang.reflect.InvocationTargetException",
    "java.lang.reflect.UndeclaredThrowableException",
)
_OPTIONS = (
    "-Djava.awt.headless=true",
    *(
        f"-D{name}.encoding=UTF-8"
        for name in ("file", "stdout", "stderr", "sun.stdout", "sun.stderr")
    ),
    "-Dorg.apache.logging.log4j.simplelog.level=INFO",
    # An old log4j would obey a ${jndi:...} in a logged record.
    "-Dlog4j2.formatMsgNoLookups=true",
    # A JVM that is killed would leave that file behind.
    "-XX:-UsePerfData",
)
_LOG4J = """<Configuration status="error" shutdownHook="disable">
  <Appenders><Console name="out"><PatternLayout pattern="${sys:target.adapter.log}%n" charset="UTF-8"/></Console>
  </Appenders>
  <Loggers><Root level="info"><AppenderRef ref="out"/></Root></Loggers>
</Configuration>
"""

#: Those with which the JVM of this process was started.
_settings: JavaSettings | None = None


def start(
    settings: JavaSettings,
    class_path: Sequence[Path],
    options: Sequence[str],
    watch: Callable[[Path], None] = lambda _: None,
) -> None:
    """Raises `AdminError`. A second call finds the JVM running."""
    global _settings
    try:
        import jpype
    except ImportError:
        install = failures.install_command("jpype")
        raise AdminError(
            f"Java targets need the library JPype1. Install it with: {install}"
        ) from None
    if _settings is None:
        for path in class_path:
            if os.pathsep in str(path):
                raise AdminError(
                    f'Java cannot load {path}, which has a "{os.pathsep}" in its path. Rename it.'
                )
        watch(library := _find_library(settings.home, watch))
        # The JVM raises and handles segmentation faults in its ordinary work, and has its own use for SIGUSR2.
        faulthandler.disable()
        stack: list[Callable[[], str]] = [str]
        channel.tell_stack_with(lambda: stack[0]())
        try:
            jpype.startJVM(
                *_OPTIONS, *_log4j_options(), *options, jvmpath=library, classpath=class_path
            )
        except Exception as error:
            raise AdminError(
                f"The Java in {library.parents[2]} does not start ({str(error).strip()}). It must be version "
                f"{OLDEST_JAVA} or later, and know each of the JVM options in the environment's settings."
            ) from None
        thread = java("java.lang.Thread").currentThread()
        stack[0] = lambda: _stack_of(thread)
        _settings = settings
    try:
        load_class(f"{SDK}.IUserTarget")
    except jpype.JException as error:
        raise AdminError(str(failure(error))) from None


def java(name: str) -> Any:
    import jpype

    return jpype.JClass(name)


def load_class(name: str) -> Any:
    """Its `java.lang.Class`. None of its code runs yet."""
    return java("java.lang.Class").forName(
        name, False, java("java.lang.ClassLoader").getSystemClassLoader()
    )


def _find_library(home: str, watch: Callable[[Path], None]) -> Path:
    import jpype

    if home:
        watch(Path(home))
        for pattern in (
            "*/server",
            "lib",
            "*/client",
            "jre/*/server",
            "jre/lib/*/server",
            "Contents/Home/lib",
        ):
            for library in Path(home).glob(f"{pattern}/{_LIBRARY}"):
                return library
        raise AdminError(
            f"There is no Java in {home}. Correct the Java home in the environment's settings, or JAVA_HOME: it is "
            "the folder that has bin and lib in it."
        )
    for place in _USUAL_PLACES:
        watch(Path(place))
    if command := shutil.which("java"):
        try:
            return _find_library(str(Path(command).resolve().parents[1]), watch)
        except AdminError:
            pass  # Only a launcher, as on macOS.
    try:
        return Path(os.fsdecode(jpype.getDefaultJVMPath()))
    except Exception:
        raise AdminError(
            f"Java was not found. Install a Java runtime, version {OLDEST_JAVA} or later, or {_SET_HOME}."
        ) from None


def _log4j_options() -> list[str]:
    """Have log4j print from INFO up, in the form in which this process prints its own log records."""
    record = logging.makeLogRecord(
        {"levelname": "%level{WARN=WARNING,FATAL=CRITICAL}", "msg": "%m{nolookups}"}
    )
    pattern = next(
        (each.format(record) for each in logging.root.handlers), f"{record.levelname} {record.msg}"
    )
    path = channel.scratch_folder() / "log4j2.xml"
    path.write_text(_LOG4J)
    # log4j trims the pattern, and would take a control character at its start for a space.
    return [
        f"-Dlog4j.configurationFile={path.as_uri()}",
        f"-Dtarget.adapter.log=%notEmpty{{%marker}}{pattern}",
    ]


def failure(error: Any) -> failures.Foreign:
    """From a Java exception."""
    causes = [error]
    while len(causes) < 20 and (cause := causes[-1].getCause()) is not None:
        causes.append(cause)
    shown = next(
        (each for each in causes if str(each.getClass().getName()) not in _WRAPPERS), error
    )
    words = next(filter(None, map(_advice, causes)), "") or str(shown.toString()).removeprefix(
        "java.lang."
    )
    own = (
        each
        for each in shown.getStackTrace()
        if not str(each.getClassName()).startswith((*_PLATFORM, SDK))
    )
    place = next(
        (
            f" at {each.getFileName()}:{each.getLineNumber()}"
            for each in own
            if each.getLineNumber() > 0
        ),
        "",
    )
    return failures.Foreign(words, place, str(shown.stacktrace()))


def where_to_put(class_name: str, settings: JavaSettings) -> str:
    folder = settings.libraries or "the Java library folder, which the environment's settings name"
    if class_name.startswith(f"{SDK}."):
        return f"Put the vendor's SDK jar, target-adapter-sdk.jar, in {folder}."
    if class_name.startswith("org.apache.logging.log4j."):
        return f"Put the jars log4j-api and log4j-core in {folder}."
    return f"Put the jar that has it beside the target's jar, or in {folder}."


def _advice(error: Any) -> str:
    kind, message = str(error.getClass().getName()), str(error.getMessage())
    if kind == "java.lang.ClassNotFoundException":
        return (
            f"The class {message} is missing. {where_to_put(message, _settings or JavaSettings())}"
        )
    if kind == "java.lang.UnsupportedClassVersionError" and (
        found := re.match(r"(\S+) .*?version (\d+)\.", message)
    ):
        name, needed = found[1].replace("/", "."), int(found[2]) - 44
        have, home = (
            java("java.lang.System").getProperty(f"java.{key}")
            for key in ("specification.version", "home")
        )
        return f"{name} needs Java {needed}, but {home} is Java {have}. Install Java {needed} or later, and {_SET_HOME}."
    return ""


def _stack_of(thread: Any) -> str:
    """In faulthandler's form, from the innermost frame that is not Java's own."""
    frames = [
        each
        for each in thread.getStackTrace()
        if not str(each.getClassName()).startswith(_PLATFORM)
    ]
    lines = (
        f'  File "{each.getFileName()}", line {max(each.getLineNumber(), 0)} in '
        f"{each.getClassName()}.{each.getMethodName()}\n"
        for each in frames
    )
    return "".join(lines)
