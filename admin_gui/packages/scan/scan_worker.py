"""The child's side of a scan: it imports a package, and describes each of its types."""

from __future__ import annotations

import importlib.util
import inspect
import json
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from admin_gui.model.packages import PassedOver, TypeDescription
from admin_gui.packages.loading import discovery, metadata_query
from admin_gui.packages.loading.importer import is_within
from admin_gui.packages.loading.loader import OpenedPackage, open_package
from admin_gui.packages.loading.versions import version_of
from admin_gui.packages.locations import stamp_of
from admin_gui.packages.process import failures
from admin_gui.packages.process.channel import SCRATCH_PREFIX, Channel
from admin_gui.packages.scan import scan_messages
from admin_gui.packages.scan.icons import icon_of
from admin_gui.packages.scan.scan_messages import (
    LibraryMissed,
    NothingImported,
    NoTypeFound,
    PathWatched,
    RequirementsRead,
    ScanFailed,
    ScanJob,
    ScanReport,
    ScanStep,
    TypeFound,
    VersionFound,
)
from admin_gui.sdk.errors import FaultyMetadata
from admin_gui.sdk.metadata import describe, flatten, rebuild
from admin_gui.sdk.parameters import Boolean, Layout
from admin_gui.sdk.rules import rule_keys

PROTOCOL = scan_messages.PROTOCOL
MAX_STAMPS = 10_000


def work(job: ScanJob, channel: Channel[None, ScanReport]) -> None:
    """Scans one package, and reports as it goes."""
    try:
        _PackageScanner(job, channel.send).run()
    except BaseException as error:
        _tell_of_missing_library(error, channel.send)
        channel.send(ScanFailed(failures.reason(error, "Loading"), failures.traceback_text(error)))


def _tell_of_missing_library(error: BaseException, send: Callable[[ScanReport], None]) -> None:
    library = failures.missing_library(error)
    if library:
        send(LibraryMissed(library))


class _PackageScanner:
    """Opens a package, and looks through its modules and classes."""

    def __init__(self, job: ScanJob, send: Callable[[ScanReport], None]) -> None:
        self._job = job
        self._send = send
        self._step = ScanStep("Loading")
        self._watched: set[Path] = set()
        self._opened = open_package(job.package, self._watch)

    def run(self) -> None:
        """Reports all that the package holds."""
        opened = self._opened
        if opened.jar:
            self._begin(ScanStep("Starting Java"))
            self._send(VersionFound(version_of(opened).version))
            self._describe_all(opened.jar.find_classes())
            return

        status = opened.requirements
        self._send(RequirementsRead(status.lines, status.unmet, status.problem))
        self._watch_data_files()
        for passed_over in opened.passed_over:
            self._send(NoTypeFound(passed_over))
        modules = self._import_all()
        if not modules:
            self._send(NothingImported())
            return
        self._begin(ScanStep("Looking for classes"))
        first_module = next(iter(modules.values()))
        self._send(VersionFound(version_of(opened, first_module.__name__).version))
        self._describe_all(list(discovery.find_classes(opened, modules)))

    def _import_all(self) -> dict[str, ModuleType]:
        modules = {}
        failed = list(self._job.skip)
        for name in self._opened.modules:
            if name == self._job.stop_at:
                break
            if any(is_within(name, each) for each in failed):
                continue
            holds_all = all(is_within(each, name) for each in self._opened.modules)
            self._begin(ScanStep("Import", name, is_essential=holds_all))
            try:
                modules[name] = self._opened.importer.load(name)
            except BaseException as error:
                failed.append(name)
                self._pass_over(error)
        return modules

    def _describe_all(self, classes: Iterable[type | PassedOver]) -> None:
        for found in classes:
            if isinstance(found, PassedOver):
                self._send(NoTypeFound(found))
                continue
            class_name = discovery.class_name(self._opened, found)
            if class_name == self._job.stop_at:
                break
            if class_name in self._job.skip:
                continue
            try:
                self._send(TypeFound(self._describe(found, class_name)))
            except BaseException as error:
                self._pass_over(error)

    def _describe(self, cls: type, class_name: str) -> TypeDescription:
        def begin(action: str) -> None:
            self._begin(ScanStep(action, class_name, is_essential=False))

        begin("The constructor")
        instance = cls()
        found = TypeDescription(self._job.package, discovery.kind_of(cls), "", class_name)
        found.summary = _summary(cls)
        begin("getTargetTypeName")
        found.name = metadata_query.type_name(instance)
        begin("getMetadata")
        found.described_parameters = _described(metadata_query.parameters(instance))
        begin("getProperties")
        found.described_columns = _described(metadata_query.columns(instance))
        begin("Reading the icon")
        found.version, found.build_date = version_of(self._opened, cls.__module__)
        found.icon, found.icon_problem = icon_of(self._opened, cls)
        found.missing_library = _missing_library(self._opened, instance)
        found.uses_java = getattr(instance, "uses_java", False) is True
        if not self._opened.requirements.blocks_start:
            found.libraries_to_install = list(map(failures.library_of, _missing_modules(instance)))
        found.has_preview = callable(getattr(instance, "preview", None))
        found.has_read_back = callable(getattr(instance, "read_back", None))
        found.rule_keys = rule_keys(instance, found.parameters)
        _require_list_choices(instance, found.parameters)
        found.mirrors_when = _mirrors_when(instance, found)
        return found

    def _begin(self, step: ScanStep) -> None:
        self._step = step
        self._send(step)

    def _pass_over(self, error: BaseException) -> None:
        """Reports that the step at hand has failed."""
        _tell_of_missing_library(error, self._send)
        reason = failures.reason(error, self._step.action)
        traceback = failures.traceback_text(error)
        self._send(NoTypeFound(PassedOver(self._step.name, reason, traceback=traceback)))

    def _watch(self, path: Path) -> None:
        if path in self._watched or len(self._watched) >= MAX_STAMPS or SCRATCH_PREFIX in str(path):
            return
        self._watched.add(path)
        self._send(PathWatched(str(path), stamp_of(str(path))))

    def _watch_data_files(self) -> None:
        """Watches the files that the package reads, such as a list of choices for its metadata."""
        folders = tuple(os.path.join(folder, "") for folder in self._opened.folders)

        def notice(event: str, arguments: tuple[Any, ...]) -> None:
            if event != "open":
                return
            file, mode = arguments[:2]
            if mode not in ("r", "rb") or not isinstance(file, str | Path):
                return
            path = os.path.abspath(file)
            if path.startswith(folders) and not path.endswith((".py", ".pyc")):
                self._watch(Path(path))

        sys.addaudithook(notice)


def _require_list_choices(instance: object, layout: Layout) -> None:
    for parameter in flatten(layout):
        if parameter.has_choices and not callable(getattr(instance, "list_choices", None)):
            raise FaultyMetadata(f'"{parameter.key}" has choices, so define list_choices.')


def _mirrors_when(instance: object, found: TypeDescription) -> dict[str, list[bool | str]] | None:
    """Returns the values of its parameters with which a type mirrors, if it ever does."""
    declared = getattr(instance, "mirrors", False)
    if declared is True or (not declared and found.has_read_back):
        return {}
    if not isinstance(declared, Mapping):
        return None
    keys = {parameter.key for parameter in flatten(found.parameters)}
    for key in declared.keys() - keys:
        raise FaultyMetadata(f'mirrors names "{key}", which is no parameter.')
    return dict(Boolean("mirrors", visible_when=declared).describe()["visible_when"])


def _missing_library(opened: OpenedPackage, instance: object) -> str:
    """Says which libraries a type lacks, and how to install them."""
    if opened.requirements.blocks_start:
        return opened.requirements.problem
    return " ".join(map(failures.missing_module_text, _missing_modules(instance)))


def _missing_modules(instance: object) -> list[str]:
    libraries = getattr(instance, "libraries", ())
    return [name for name in libraries if not importlib.util.find_spec(name)]


def _summary(cls: type) -> str:
    """Returns the first paragraph of a class's docstring, on one line."""
    docstring = inspect.cleandoc(str(cls.__doc__ or ""))
    first_paragraph = docstring.partition("\n\n")[0]
    return " ".join(first_paragraph.split())


def _described(layout: Layout) -> list[dict[str, Any]]:
    """Returns parameters as the parent will get them."""
    described: list[dict[str, Any]] = json.loads(json.dumps(describe(layout)))
    # What cannot be rebuilt must fail here, and not in the window.
    rebuild(described)
    return described
