"""Finds which of the jars beside a jar it uses, from the names in their class files."""

from __future__ import annotations

import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from admin_gui.packages.java.class_files import MAX_CLASS_BYTES
from admin_gui.packages.locations import jars_in
from admin_gui.packages.manifests import Manifest, jar_manifest

_SERVICES = "META-INF/services/"
#: A class's name as the compiler writes it, or with dots as `Class.forName` takes it.
_NAME = re.compile(rb"[\w$]++(?:[/.][\w$]++)*+")
_UNREADABLE = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)


class JarIndex:
    """Knows what a jar holds. One that cannot be read holds nothing, as for Java."""

    def __init__(self, path: Path) -> None:
        self.path = path
        #: Each as `com/acme/Sink`.
        self.classes: set[str] = set()
        #: The interfaces that it provides to `ServiceLoader`, written likewise.
        self.services: set[str] = set()
        self.manifest: Manifest = {}
        try:
            with zipfile.ZipFile(path) as jar:
                self._read(jar)
        except _UNREADABLE:
            pass

    def _read(self, jar: zipfile.ZipFile) -> None:
        for name in jar.namelist():
            if name.endswith(".class") and not name.endswith("module-info.class"):
                self.classes.add(name.removesuffix(".class"))
            elif name.startswith(_SERVICES) and not name.endswith("/"):
                self.services.add(name.removeprefix(_SERVICES).replace(".", "/"))
        self.manifest = jar_manifest(jar)

    def class_path(self) -> set[Path]:
        """Returns the jars that its manifest names."""
        names = self.manifest.get("class-path", "").split()
        return {self.path.parent / unquote(name) for name in names}

    def mentioned_names(self) -> set[str]:
        """Returns all in its classes that may be the name of another class."""
        words: set[bytes] = set()
        for data in self._class_files():
            words.update(_NAME.findall(data))
        names: set[str] = set()
        for word in words:
            name = word.decode().replace(".", "/")
            # Before a name may stand the byte of its length, and the L of a descriptor.
            names.update((name, name[1:], name[2:]))
        return names

    def _class_files(self) -> Iterator[bytes]:
        try:
            with zipfile.ZipFile(self.path) as jar:
                for name in self.classes:
                    with jar.open(f"{name}.class") as file:
                        yield file.read(MAX_CLASS_BYTES)
        except _UNREADABLE:
            pass


def used_jars(package: JarIndex) -> set[Path]:
    """Returns a jar, those beside it that it uses, those that they use, and so on."""
    paths = [package.path.parent / name for name in jars_in(str(package.path.parent))]
    unused = [JarIndex(path) for path in paths if path != package.path]
    # Java takes a class from the first jar that has it.
    supplied = set(package.classes)
    for jar in unused:
        jar_supplies = jar.classes - supplied
        supplied |= jar.classes
        jar.classes = jar_supplies
    used = [package]
    for user in used:
        if not unused:
            break
        needed = _needed_by(user, unused)
        used += needed
        unused = [jar for jar in unused if jar not in needed]
    return {jar.path for jar in used}


def _needed_by(user: JarIndex, candidates: list[JarIndex]) -> list[JarIndex]:
    names = user.mentioned_names()
    java_packages = {_parent(name) for name in names} - {""}
    class_path = user.class_path()
    return [
        jar
        for jar in candidates
        if jar.path in class_path
        or not names.isdisjoint(jar.classes)
        or any(_is_service_of(java_packages, interface) for interface in jar.services)
    ]


def _is_service_of(java_packages: set[str], interface: str) -> bool:
    """No class names a JDBC driver or a logger's core: only the package that they serve."""
    return _parent(interface).removesuffix("/spi") in java_packages


def _parent(name: str) -> str:
    return name.rpartition("/")[0]
