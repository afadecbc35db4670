"""Starts the child's JVM, and puts what goes wrong in it into the user's words."""

from __future__ import annotations

import contextlib
import faulthandler
import importlib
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
from admin_gui.packages.java.settings import where_to_put
from admin_gui.packages.process import channel, failures
from admin_gui.sdk.errors import AdminError, MissingLibrary

OLDEST_JAVA = 11

_SET_HOME = "name it as the Java home in the environment's settings"
_LIBRARY = {"win32": "jvm.dll", "darwin": "libjli.dylib"}.get(sys.platform, "libjvm.so")
#: Where the library may be within a Java home.
_LIBRARY_FOLDERS = (
    "*/server",
    "lib",
    "*/client",
    "jre/*/server",
    "jre/lib/*/server",
    "Contents/Home/lib",
)
#: These change when Java is installed.
_USUAL_PLACES = ("/usr/bin/java", "/usr/lib/jvm", "/Library/Java/JavaVirtualMachines")
#: The classes of Java and of JPype have names that start so.
_PLATFORM = ("java.", "javax.", "jdk.", "sun.", "com.sun.", "org.jpype.")
#: These exceptions say nothing but their cause.
_WRAPPERS = (
    "java.lang.ExceptionInInitializerError",
    "java.lang.reflect.InvocationTargetException",
    "java.lang.reflect.UndeclaredThrowableException",
)
_MAX_CAUSES = 20
#: The version of a class file is this much higher than that of its Java.
_CLASS_VERSION_OFFSET = 44
_OPTIONS = (
    "-Djava.awt.headless=true",
    "-Dfile.encoding=UTF-8",
    "-Dstdout.encoding=UTF-8",
    "-Dstderr.encoding=UTF-8",
    "-Dsun.stdout.encoding=UTF-8",
    "-Dsun.stderr.encoding=UTF-8",
    "-Dorg.apache.logging.log4j.simplelog.level=INFO",
    # An old log4j would obey a ${jndi:...} in a logged record.
    "-Dlog4j2.formatMsgNoLookups=true",
    # A JVM that is killed would leave its file of performance data behind.
    "-XX:-UsePerfData",
)
_LOG4J = """<Configuration status="error" shutdownHook="disable">
  <Appenders>
    <Console name="out">
      <PatternLayout pattern="${sys:target.adapter.log}%n" charset="UTF-8"/>
    </Console>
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
    watch: Callable[[Path], None] = lambda path: None,
) -> None:
    """Starts the JVM, unless it is running. Raises `AdminError`."""
    global _settings
    try:
        importlib.import_module("jpype")
    except ImportError:
        raise MissingLibrary("The library that runs Java is missing.", "JPype1") from None
    if _settings is None:
        _verify_class_path(class_path)
        library = _find_library(settings.home, watch)
        watch(library)
        _start_library(library, class_path, options)
        _settings = settings


def is_running() -> bool:
    """Tells whether this process has started its JVM."""
    return _settings is not None


def load_sdk() -> None:
    """Loads the interface of Java targets. Raises `AdminError`."""
    try:
        load_class(f"{SDK}.IUserTarget")
    except java("java.lang.Throwable") as error:
        raise AdminError(str(failure(error))) from None


def java(name: str) -> Any:
    """Returns a Java class as JPype shows it, with its constructors and static members."""
    import jpype

    return jpype.JClass(name)


def load_class(name: str) -> Any:
    """Returns the `java.lang.Class` of a name, without running any of its code."""
    loader = java("java.lang.ClassLoader").getSystemClassLoader()
    return java("java.lang.Class").forName(name, False, loader)


def failure(error: Any) -> failures.ForeignError:
    """Returns a Java exception in the user's words, with its place and its stack trace."""
    causes = with_causes(error)
    telling = [cause for cause in causes if _class_name(cause) not in _WRAPPERS]
    shown = telling[0] if telling else error
    words = advice(causes) or str(shown.toString()).removeprefix("java.lang.")
    return failures.ForeignError(words, _place(shown), str(shown.stacktrace()))


def _verify_class_path(class_path: Sequence[Path]) -> None:
    for path in class_path:
        if os.pathsep in str(path):
            raise AdminError(
                f'Java cannot load {path}, which has a "{os.pathsep}" in its path. Rename it.'
            )


def _start_library(library: Path, class_path: Sequence[Path], options: Sequence[str]) -> None:
    import jpype

    # The JVM raises and handles segmentation faults in its ordinary work.
    faulthandler.disable()
    # It also has its own use for SIGUSR2. Until it has started, there is no stack to tell.
    channel.tell_stack_with(lambda: "")
    all_options = [*_OPTIONS, *_log4j_options(), *options]
    try:
        jpype.startJVM(*all_options, jvmpath=library, classpath=class_path)
    except Exception as error:
        raise AdminError(
            f"The Java in {library.parents[2]} does not start ({str(error).strip()}). "
            f"It must be version {OLDEST_JAVA} or later, "
            "and know each of the JVM options in the environment's settings."
        ) from None
    thread = java("java.lang.Thread").currentThread()
    channel.tell_stack_with(lambda: _stack_of(thread))


def _find_library(home: str, watch: Callable[[Path], None]) -> Path:
    """Returns the JVM's shared library, in the given Java home or else wherever Java is."""
    import jpype

    if home:
        return _library_in(Path(home), watch)
    for place in _USUAL_PLACES:
        watch(Path(place))
    command = shutil.which("java")
    if command:
        # The command may be only a launcher, as on macOS.
        with contextlib.suppress(AdminError):
            return _library_in(Path(command).resolve().parents[1], watch)
    try:
        return Path(os.fsdecode(jpype.getDefaultJVMPath()))
    except Exception:
        raise AdminError(
            f"Java was not found. Install a Java runtime, version {OLDEST_JAVA} or later, "
            f"or {_SET_HOME}."
        ) from None


def _library_in(home: Path, watch: Callable[[Path], None]) -> Path:
    watch(home)
    for folder in _LIBRARY_FOLDERS:
        for library in home.glob(f"{folder}/{_LIBRARY}"):
            return library
    raise AdminError(
        f"There is no Java in {home}. Correct the Java home in the environment's settings, "
        "or JAVA_HOME: it is the folder that has bin and lib in it."
    )


def _log4j_options() -> list[str]:
    """Has log4j print from INFO up, in the form in which this process prints its own records."""
    level = "%level{WARN=WARNING,FATAL=CRITICAL}"
    message = "%m{nolookups}"
    pattern = f"{level} {message}"
    if logging.root.handlers:
        record = logging.makeLogRecord({"levelname": level, "msg": message})
        pattern = logging.root.handlers[0].format(record)
    path = channel.scratch_folder() / "log4j2.xml"
    path.write_text(_LOG4J)
    return [
        f"-Dlog4j.configurationFile={path.as_uri()}",
        # log4j trims the pattern, and would take a control character at its start for a space.
        f"-Dtarget.adapter.log=%notEmpty{{%marker}}{pattern}",
    ]


def _class_name(java_object: Any) -> str:
    return str(java_object.getClass().getName())


def with_causes(error: Any) -> list[Any]:
    """Returns a Java exception, and then each of its causes."""
    causes: list[Any] = []
    while error is not None and len(causes) < _MAX_CAUSES:
        causes.append(error)
        error = error.getCause()
    return causes


def _place(error: Any) -> str:
    """Returns words such as ` at Audit.java:12` for the innermost line that is the user's own."""
    for frame in error.getStackTrace():
        is_own = not str(frame.getClassName()).startswith((*_PLATFORM, SDK))
        if is_own and frame.getLineNumber() > 0:
            return f" at {frame.getFileName()}:{frame.getLineNumber()}"
    return ""


def advice(causes: list[Any]) -> str:
    """Says what to do about a missing class or too old a Java, if that is among the causes."""
    for cause in causes:
        message = str(cause.getMessage())
        if _class_name(cause) == "java.lang.ClassNotFoundException":
            remedy = where_to_put(message, _settings or JavaSettings())
            return f"The class {message} is missing. {remedy}"
        if _class_name(cause) == "java.lang.UnsupportedClassVersionError":
            found = re.match(r"(\S+) .*?version (\d+)\.", message)
            if found:
                return _too_old(found[1].replace("/", "."), int(found[2]))
    return ""


def _too_old(class_name: str, class_version: int) -> str:
    needed = class_version - _CLASS_VERSION_OFFSET
    running = java("java.lang.System").getProperty("java.specification.version")
    home = java("java.lang.System").getProperty("java.home")
    return (
        f"{class_name} needs Java {needed}, but {home} is Java {running}. "
        f"Install Java {needed} or later, and {_SET_HOME}."
    )


def _stack_of(thread: Any) -> str:
    """Returns the frames that are not Java's own, as faulthandler would write them."""
    lines = []
    for frame in thread.getStackTrace():
        if str(frame.getClassName()).startswith(_PLATFORM):
            continue
        line_number = max(frame.getLineNumber(), 0)
        method = f"{frame.getClassName()}.{frame.getMethodName()}"
        lines.append(f'  File "{frame.getFileName()}", line {line_number} in {method}\n')
    return "".join(lines)
