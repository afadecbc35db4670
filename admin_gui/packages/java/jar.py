"""A jar as a package: its class path, its manifest and icons, and a Python class for each of its targets."""

from __future__ import annotations

import contextlib
import os
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from admin_gui.model.packages import Package, PassedOver
from admin_gui.packages.java import jvm
from admin_gui.packages.java.class_files import Hierarchy
from admin_gui.packages.java.settings import jvm_options
from admin_gui.packages.java.target import JavaTarget
from admin_gui.packages.launch import Launch
from admin_gui.packages.loading.loader import Contents
from admin_gui.packages.loading.versions import MAX_MANIFEST_BYTES, parse_manifest
from admin_gui.packages.process.channel import scratch_folder
from admin_gui.packages.scan import locations
from admin_gui.packages.scan.icons import MAX_BYTES, SUFFIXES
from admin_gui.sdk.errors import AdminError


class Jar:
    """Opening one runs no Java."""

    def __init__(self, contents: Contents, package: Package) -> None:
        self._contents, self._path = contents, Path(package.location)
        self._settings = package.java
        paths = [self._path]
        for folder in filter(None, [str(self._path.parent), self._settings.libraries]):
            contents.importer.watch(Path(folder, locations.EVERY_JAR))
            paths += (Path(folder, name) for name in locations.jars_in(folder))
        self._class_path = list(dict.fromkeys(paths))
        for path in self._class_path:
            contents.importer.watch(path)
        with self._reading() as jar:
            manifest = b""
            with contextlib.suppress(KeyError), jar.open("META-INF/MANIFEST.MF") as file:
                manifest = file.read(MAX_MANIFEST_BYTES)
        # Lines are joined before they are decoded, as one may be cut within a character.
        contents.manifest = parse_manifest(
            re.sub(rb"(\r\n?|\n) ", b"", manifest).decode(errors="replace")
        )
        contents.version = contents.manifest.get("implementation-version", "")
        contents.folders.append(self._path.parent)
        contents.dated_by.append(self._path)

    def find_classes(self) -> list[type | PassedOver]:
        """Starts the JVM, if there is a target."""
        with self._reading() as own, contextlib.ExitStack() as stack:
            jars = [own]
            for path in self._class_path[1:]:
                with contextlib.suppress(OSError, zipfile.BadZipFile):  # Java passes over these too
                    jars.append(stack.enter_context(zipfile.ZipFile(path)))
            hierarchy = Hierarchy(jars)
            heads = [
                head for head in hierarchy.targets() if not re.search(r"\$\d", head.name)
            ]  # not the anonymous
            self._unpack_icons(own, {_simple_name(head.name) for head in heads})
        if not heads:
            message = f"No class of {self._path.name} implements IUserTarget."
            for name, parent in list(hierarchy.orphans.items())[:1]:
                message += (
                    f" {name} may, through {parent}. {jvm.where_to_put(parent, self._settings)}"
                )
            raise AdminError(message)
        jvm.start(
            self._settings,
            self._class_path,
            jvm_options(self._settings),
            self._contents.importer.watch,
        )
        is_alone = sum(head.is_public and not head.is_abstract for head in heads) == 1
        title = (self._contents.manifest or {}).get("implementation-title", "") if is_alone else ""
        found: list[type | PassedOver] = []
        for head in heads:
            if head.is_abstract or not head.is_public:
                found.append(
                    PassedOver(
                        head.name,
                        f"It is {'abstract' if head.is_abstract else 'not public'}.",
                        False,
                    )
                )
            else:
                found.append(self._wrapper(head.name, title))
        return found

    def class_for(self, launch: Launch) -> type:
        """Starts the JVM."""
        with self._reading() as jar:
            if launch.class_name.replace(".", "/") + ".class" not in jar.namelist():
                raise AdminError(f"{self._path.name} has no class {launch.class_name}.")
        options = (
            jvm_options(self._settings) if launch.java_options is None else launch.java_options
        )
        jvm.start(self._settings, self._class_path, options)
        JavaTarget.announce_properties(launch.properties_path)
        return self._wrapper(launch.class_name, launch.type_name)

    def _wrapper(self, name: str, title: str) -> type:
        summary = (self._contents.manifest or {}).get("bundle-description", "")
        members = {"java_class": name, "title": title, "__doc__": summary, "__module__": ""}
        return type(_simple_name(name), (JavaTarget,), members)

    def _unpack_icons(self, jar: zipfile.ZipFile, classes: set[str]) -> None:
        self._contents.unpacked = scratch_folder()
        for entry in jar.infolist():
            stem, suffix = os.path.splitext(name := entry.filename.rpartition("/")[2])
            if stem in classes and suffix in SUFFIXES and name == os.path.basename(name):
                with jar.open(entry) as file:
                    (self._contents.unpacked / name).write_bytes(file.read(MAX_BYTES + 1))

    @contextlib.contextmanager
    def _reading(self) -> Iterator[zipfile.ZipFile]:
        try:
            with zipfile.ZipFile(self._path) as jar:
                yield jar
        except AdminError:
            raise
        except OSError as error:
            raise AdminError(f"Cannot read {self._path}: {error.strerror or error}.") from None
        except Exception as error:
            raise AdminError(
                f"{self._path} cannot be read as a jar ({error}). Build or fetch it again."
            ) from None


def _simple_name(name: str) -> str:
    return re.split(r"[.$]", name)[-1] or name
