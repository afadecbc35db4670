"""Gives a source that is written in Python the classes of the Java library folder."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from admin_gui.packages import locations
from admin_gui.packages.java import jvm
from admin_gui.packages.launch import Launch
from admin_gui.sdk.java import JavaError

_CLASS_NOT_FOUND = "java.lang.ClassNotFoundException"


class LibraryAccess:
    """Is the `Java` of the SDK. It starts the JVM in the same way as a Java target does."""

    def __init__(self, launch: Launch) -> None:
        self._settings = launch.java
        self._options = launch.java_options or []
        self.library_folder = launch.java.libraries

    def find_class(self, name: str) -> Any:
        """Returns a class as JPype shows it, or None. The first call starts the JVM."""
        self._start()
        with self.calling():
            try:
                return jvm.java(jvm.load_class(name))
            except jvm.java(_CLASS_NOT_FOUND):
                return None

    @contextlib.contextmanager
    def calling(self) -> Iterator[None]:
        """Turns whatever Java throws within the block into a `JavaError`."""
        self._start()
        try:
            yield
        except jvm.java("java.lang.Throwable") as error:
            causes = jvm.with_causes(error)
            raise JavaError(self._words_of(causes), _class_names(causes)) from None

    def _start(self) -> None:
        if jvm.is_running():
            return
        folder = self.library_folder
        class_path = [Path(folder, name) for name in locations.jars_in(folder)]
        jvm.start(self._settings, class_path, self._options)

    def _words_of(self, causes: list[Any]) -> str:
        """Joins the messages, since a client library gives the true reason only in a cause."""
        sentences: list[str] = []
        for cause in causes:
            message = str(cause.getMessage() or cause.getClass().getSimpleName()).strip(" .\n")
            if isinstance(cause, jvm.java(_CLASS_NOT_FOUND)):
                return (
                    f"The class {message} is missing. "
                    f"Put the jar that has it in {self.library_folder}."
                )
            if not any(message in earlier for earlier in sentences):
                sentences.append(f"{message}.")
        return jvm.advice(causes) or " ".join(sentences)


def _class_names(causes: list[Any]) -> frozenset[str]:
    names = set()
    for cause in causes:
        java_class = cause.getClass()
        while java_class is not None:
            names.add(str(java_class.getName()))
            java_class = java_class.getSuperclass()
    return frozenset(names)
