"""A jar as a package: its class path, its manifest, and a Python class for each of its targets."""

from __future__ import annotations

import contextlib
import os
import re
import zipfile
from collections.abc import Callable, Collection
from pathlib import Path

from admin_gui.model.packages import Package, PassedOver
from admin_gui.packages import locations
from admin_gui.packages.java import jvm
from admin_gui.packages.java.class_files import ClassHeader, ClassHierarchy, entry_name
from admin_gui.packages.java.settings import jvm_options, where_to_put
from admin_gui.packages.java.target import JavaTarget
from admin_gui.packages.launch import Launch
from admin_gui.packages.manifests import jar_manifest
from admin_gui.packages.process.channel import scratch_folder
from admin_gui.packages.zip_files import open_zip
from admin_gui.sdk.errors import AdminError


class Jar:
    """Gives access to the targets in a jar. Opening one runs no Java."""

    def __init__(self, package: Package, watch: Callable[[Path], None]) -> None:
        self.path = Path(package.location)
        self._settings = package.java
        self._watch = watch
        self._class_path = self._find_class_path()
        with self._open() as jar:
            self.manifest = jar_manifest(jar)

    def find_classes(self) -> list[type | PassedOver]:
        """Starts the JVM, and returns a class for each target. Raises `AdminError` for none."""
        headers = self._target_headers()
        jvm.start(self._settings, self._class_path, jvm_options(self._settings), self._watch)
        jvm.load_sdk()

        usable = [header for header in headers if header.is_public and not header.is_abstract]
        # The jar's title can name only one type.
        title = self.manifest.get("implementation-title", "") if len(usable) == 1 else ""
        found: list[type | PassedOver] = []
        for header in headers:
            if header.is_abstract:
                found.append(PassedOver(header.name, "It is abstract.", is_fault=False))
            elif not header.is_public:
                found.append(PassedOver(header.name, "It is not public.", is_fault=False))
            else:
                found.append(self._python_class(header.name, title))
        return found

    def class_for(self, launch: Launch) -> type:
        """Starts the JVM, and returns the class that a launch names. Raises `AdminError`."""
        with self._open() as jar:
            if entry_name(launch.class_name) not in jar.namelist():
                raise AdminError(f"{self.path.name} has no class {launch.class_name}.")
        options = launch.java_options
        if options is None:
            options = jvm_options(self._settings)
        jvm.start(self._settings, self._class_path, options)
        jvm.load_sdk()
        JavaTarget.announce_properties(launch.properties_path)
        return self._python_class(launch.class_name, launch.type_name)

    def extract(self, names: Collection[str], max_bytes: int) -> list[Path]:
        """Copies the files of these names, in any folder, to the scratch folder, cut to a size.

        Returns the paths of those that the jar has, in the order of the names.
        """
        copies = {}
        with self._open() as jar:
            for entry in jar.infolist():
                name = entry.filename.rpartition("/")[2]
                # On Windows a backslash in the name would lead out of the folder.
                if name in names and name == os.path.basename(name):
                    copies[name] = scratch_folder() / name
                    with jar.open(entry) as file:
                        copies[name].write_bytes(file.read(max_bytes))
        return [copies[name] for name in names if name in copies]

    def _open(self) -> contextlib.AbstractContextManager[zipfile.ZipFile]:
        return open_zip(self.path, action="read", noun="jar")

    def _find_class_path(self) -> list[Path]:
        """Returns this jar, those beside it, and those in the library folder."""
        folders = [str(self.path.parent)]
        if self._settings.libraries:
            folders.append(self._settings.libraries)
        paths = [self.path]
        for folder in folders:
            self._watch(Path(folder, locations.EVERY_JAR))
            paths += [Path(folder, name) for name in locations.jars_in(folder)]
        for path in paths:
            self._watch(path)
        return list(dict.fromkeys(paths))

    def _target_headers(self) -> list[ClassHeader]:
        with self._open() as own, contextlib.ExitStack() as stack:
            jars = [own]
            for path in self._class_path[1:]:
                # Java too passes over a jar that it cannot read.
                with contextlib.suppress(OSError, zipfile.BadZipFile):
                    jars.append(stack.enter_context(zipfile.ZipFile(path)))
            hierarchy = ClassHierarchy(jars)
            headers = [header for header in hierarchy.targets() if not header.is_anonymous]
        if headers:
            return headers
        message = f"No class of {self.path.name} implements IUserTarget."
        if hierarchy.missing_ancestors:
            name, ancestor = next(iter(hierarchy.missing_ancestors.items()))
            message += f" {name} may, through {ancestor}. {where_to_put(ancestor, self._settings)}"
        raise AdminError(message)

    def _python_class(self, java_class: str, title: str) -> type:
        simple_name = re.split(r"[.$]", java_class)[-1] or java_class
        members = {
            "java_class": java_class,
            "title": title,
            "__doc__": self.manifest.get("bundle-description", ""),
            "__module__": "",
        }
        return type(simple_name, (JavaTarget,), members)
