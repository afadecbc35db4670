"""The child's side of a scan. It reports as it goes, so that a hang or a crash costs only the step that it is in."""

from __future__ import annotations

import importlib.util
import inspect
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import msgspec

from admin_gui.model.packages import Package, PassedOver
from admin_gui.packages.loading import discovery, failures, metadata_query
from admin_gui.packages.loading.importer import is_within
from admin_gui.packages.loading.loader import Contents, open_package
from admin_gui.packages.loading.versions import version_of
from admin_gui.packages.process.channel import SCRATCH_PREFIX, Channel
from admin_gui.packages.process.protocol import Message
from admin_gui.packages.scan.icons import icon_of
from admin_gui.packages.scan.locations import stamp_of
from admin_gui.sdk.metadata import describe, rebuild

MAX_STAMPS = 10_000


def work(job: Message, channel: Channel[Message, Message]) -> None:
    try:
        _Scanner(job, channel).run()
    except BaseException as error:
        channel.send(
            {
                "error": failures.reason(error, "Loading"),
                "traceback": failures.traceback_text(error),
            }
        )


class _Scanner:
    def __init__(self, job: Message, channel: Channel[Message, Message]) -> None:
        self._send = lambda message: channel.send(msgspec.to_builtins(message))
        self._package = msgspec.convert(job["package"], Package)
        #: The modules and classes that ended an earlier child, and the one beyond which nothing is tried.
        self._skip: list[str] = job["skip"]
        self._stop_at: str = job["stop_at"]
        self._watched: set[Path] = set()

    def run(self) -> None:
        contents = open_package(self._package, self._watch)
        if contents.jar:
            self._send({"step": ["", "Starting Java"]})
            self._send({"version": version_of(contents)[0]})
            self._describe_all(contents, contents.jar.find_classes())
            return
        self._send({"needs": contents.needs})
        self._watch_data_files(contents)
        for each in contents.passed_over:
            self._send({"passed_over": each})
        modules = dict(self._import(contents))
        if not modules:
            self._send({"nothing_loaded": True})
            return
        self._send({"step": ["", "Looking for classes"]})
        self._send({"version": version_of(contents, next(iter(modules.values())).__name__)[0]})
        self._describe_all(contents, list(discovery.find_classes(contents, modules)))

    def _describe_all(self, contents: Contents, classes: list[type | PassedOver]) -> None:
        for found in classes:
            if isinstance(found, PassedOver):
                self._send({"passed_over": found})
            elif (name := discovery.class_name(contents, found)) == self._stop_at:
                break
            elif name not in self._skip:
                self._describe(contents, found, name)

    def _import(self, contents: Contents) -> Iterator[tuple[str, ModuleType]]:
        failed = list(self._skip)
        for name in contents.modules:
            if name == self._stop_at:
                break
            if not any(is_within(name, each) for each in failed):
                self._send(
                    {
                        "step": [name, "Import"],
                        "only": all(is_within(each, name) for each in contents.modules),
                    }
                )
                try:
                    yield name, contents.importer.load(name)
                except BaseException as error:
                    failed.append(name)
                    self._pass_over(name, "Import", error)

    def _describe(self, contents: Contents, cls: type, name: str) -> None:
        step = ""

        def begin(what: str) -> None:
            nonlocal step
            step = what
            self._send({"step": [name, what]})

        try:
            begin("The constructor")
            instance = cls()
            plain: dict[str, Any] = {
                "kind": discovery.kind_of(cls),
                "class_name": name,
                "summary": _summary(cls),
            }
            begin("getTargetTypeName")
            plain["name"] = metadata_query.type_name(instance)
            begin("getMetadata")
            plain["described_parameters"] = _drawable(describe(metadata_query.parameters(instance)))
            begin("getProperties")
            plain["described_columns"] = _drawable(describe(metadata_query.columns(instance)))
            begin("Reading the icon")
            plain["version"], plain["build_date"] = version_of(contents, cls.__module__)
            plain["icon"], plain["icon_problem"] = icon_of(contents, cls)
            plain["missing_library"] = (
                contents.needs.problem if contents.needs.is_binding else _missing_library(instance)
            )
            plain["has_preview"] = callable(getattr(instance, "preview", None))
            self._send({"type": plain})
        except BaseException as error:
            self._pass_over(name, step, error)

    def _pass_over(self, name: str, step: str, error: BaseException) -> None:
        self._send(
            {
                "passed_over": PassedOver(
                    name,
                    failures.reason(error, step),
                    True,
                    failures.traceback_text(error),
                )
            }
        )

    def _watch(self, path: Path) -> None:
        if (
            path not in self._watched
            and len(self._watched) < MAX_STAMPS
            and SCRATCH_PREFIX not in str(path)
        ):
            self._watched.add(path)
            self._send({"stamp": [str(path), stamp_of(str(path))]})

    def _watch_data_files(self, contents: Contents) -> None:
        """Metadata may come from a file that the package reads, such as a list of choices."""
        folders = tuple(os.path.join(folder, "") for folder in contents.folders)

        def notice(event: str, arguments: tuple[Any, ...]) -> None:
            if (
                event == "open"
                and arguments[1] in ("r", "rb")
                and isinstance(arguments[0], str | Path)
            ):
                path = os.path.abspath(arguments[0])
                if path.startswith(folders) and not path.endswith((".py", ".pyc")):
                    self._watch(Path(path))

        sys.addaudithook(notice)


def _missing_library(instance: object) -> str:
    missing = (
        name for name in getattr(instance, "libraries", ()) if not importlib.util.find_spec(name)
    )
    return " ".join(
        f'The library "{name}" is missing. Install it with: {failures.install_command(name)}'
        for name in missing
    )


def _summary(cls: type) -> str:
    return " ".join(inspect.cleandoc(str(cls.__doc__ or "")).partition("\n\n")[0].split())


def _drawable(described: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """What cannot be rebuilt must fail here, and not in the window."""
    rebuild(json.loads(json.dumps(described)))
    return described
