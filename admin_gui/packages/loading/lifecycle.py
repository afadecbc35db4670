"""Makes, starts and closes one source or target, in the child.

What the package raises becomes the reason in a `Startup`.
"""

from __future__ import annotations

import contextlib
import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from admin_gui.model.entries import Kind
from admin_gui.model.packages import BUILTIN, Package
from admin_gui.model.references import texts
from admin_gui.model.startup import Startup, StartupState, VerifyStep
from admin_gui.packages.launch import Launch
from admin_gui.packages.loading import metadata_query, renamed_settings
from admin_gui.packages.loading.importer import is_within
from admin_gui.packages.loading.license_details import license_texts
from admin_gui.packages.loading.loader import OpenedPackage, open_package
from admin_gui.packages.loading.versions import version_of
from admin_gui.packages.process import failures
from admin_gui.sdk.component import Component
from admin_gui.sdk.errors import AdminError, InvalidValue
from admin_gui.sdk.feeding import give
from admin_gui.sdk.metadata import flatten, typed_values
from admin_gui.sdk.parameters import Layout, Parameter, Stored, Table
from admin_gui.sdk.reader import ReadContext
from admin_gui.sdk.rules import require_rules

#: The name of the logger under which sources and targets log.
LOGGER = "target_adapter"


@dataclass
class HostedComponent:
    """Holds a source or target in its child process, as far as it has come."""

    launch: Launch
    #: It is not masked yet.
    startup: Startup
    #: This is told before each call into the package, with the call's name.
    on_step: Callable[[str, HostedComponent], object]
    #: None if the constructor was not reached, or raised.
    instance: Any = None
    #: Its parameters, and the columns of its property table.
    layout: Layout = ()
    columns: Sequence[Parameter] = ()
    #: The one that a source was opened with.
    context: ReadContext = field(default_factory=ReadContext)
    #: The launch's secrets, and whatever else stands in a secret field.
    secrets: list[str] = field(default_factory=list)
    #: What the package raised first.
    error: BaseException | None = None
    #: What it has said with `warn`.
    warnings: list[str] = field(default_factory=list)
    on_warning: Callable[[str], object] = lambda text: None

    @property
    def has_failed(self) -> bool:
        """Tells whether anything has gone wrong so far."""
        return bool(self.startup.reason)

    def warn(self, text: str) -> None:
        """Takes a lasting warning from the package, once."""
        text = str(text)
        if text not in self.warnings:
            self.warnings.append(text)
            logging.getLogger(LOGGER).warning("%s", text)
            self.on_warning(text)

    def fail(
        self, reason: str, traceback: str = "", state: StartupState = StartupState.FAILED
    ) -> None:
        """Records a failure if it is the first, since later ones tend to follow from that."""
        if not self.has_failed:
            self.startup.state = state
            self.startup.reason = reason
            self.startup.traceback = traceback

    def fail_with(
        self, error: BaseException, subject: str, state: StartupState = StartupState.FAILED
    ) -> None:
        """Records what `subject` has raised, if that is the first failure."""
        self.error = self.error or error
        library = failures.missing_library(error)
        if library and not self.has_failed:
            self.startup.libraries_to_install = [library]
            self.startup.install_command = failures.install_command([library])
        self.fail(failures.reason(error, subject), failures.traceback_text(error), state)

    @contextlib.contextmanager
    def step(self, name: str, state: StartupState = StartupState.FAILED) -> Iterator[None]:
        """Announces a call into the package. What the block raises is a failure with that state."""
        self.on_step(name, self)
        try:
            yield
        except BaseException as error:
            self.fail_with(error, name, state)


def make(
    launch: Launch,
    *,
    checking: bool = False,
    on_step: Callable[[str, HostedComponent], object] = lambda name, component: None,
    on_warning: Callable[[str], object] = lambda text: None,
) -> HostedComponent:
    """Loads the class, constructs it and calls `setParameter`, up to the first step that fails.

    Follow it with `close`, also after a failure.
    """
    component = construct(launch, on_step=on_step, on_warning=on_warning)
    if not component.has_failed:
        with component.step("Reading the settings"):
            values = _typed_parameters(component)
            give_attributes(component, values, checking=checking)
    if not component.has_failed and hasattr(component.instance, "broken_rules"):
        with component.step("broken_rules"):
            require_rules(component.instance, component.layout, values)
    if not component.has_failed:
        with component.step("setParameter"):
            component.instance.setParameter(launch.name, values)
    return component


def construct(
    launch: Launch,
    *,
    on_step: Callable[[str, HostedComponent], object],
    on_warning: Callable[[str], object] = lambda text: None,
) -> HostedComponent:
    """Does the steps of `make` that need no valid values, up to reading the metadata."""
    startup = launch.first_startup()
    component = HostedComponent(
        launch, startup, on_step, secrets=list(launch.secrets), on_warning=on_warning
    )
    with component.step("Starting Java" if launch.package.is_jar else "Import"):
        cls = _load_class(launch, startup)
    if not component.has_failed:
        with component.step("The constructor"):
            component.instance = cls()
    if not component.has_failed:
        with component.step("Reading the metadata"):
            _read_metadata(component)
    return component


def start(component: HostedComponent) -> Startup:
    """Opens a source, and asks a source or target for its state and its licence."""
    if component.has_failed:
        return component.startup
    if component.launch.kind == Kind.SOURCE:
        _open_source(component)
    if not component.has_failed:
        _ask_for_state(component)
    if hasattr(component.instance, "license_details"):
        with component.step("license_details"):
            component.startup.license = license_texts(component.instance.license_details())
    return component.startup


def verify(component: HostedComponent) -> None:
    """Goes through the steps of `verify`, up to the first that fails, for Check and Test."""
    if component.has_failed or not hasattr(component.instance, "verify"):
        return
    with component.step("verify", StartupState.NOT_ACTIVE):
        for name, is_okay, explanation in component.instance.verify() or ():
            step = VerifyStep(str(name), bool(is_okay), str(explanation))
            component.startup.steps.append(step)
            component.on_step("verify", component)
            if not step.is_okay:
                reason = step.explanation or f"{step.name} failed."
                component.fail(reason, state=StartupState.NOT_ACTIVE)
                return


def close(component: HostedComponent) -> None:
    """Closes the instance, once, however far it came."""
    instance = component.instance
    if instance is None:
        return
    component.instance = None
    with component.step("close"):
        instance.close()


def _open_source(component: HostedComponent) -> None:
    with component.step("open"):
        component.instance.open(component.context)
    if component.context.error is not None:
        component.fail(str(component.context.error) or "open set an error with no message.")


def _ask_for_state(component: HostedComponent) -> None:
    with component.step("isServiceOkay", StartupState.NOT_ACTIVE):
        answer = component.instance.isServiceOkay()
        if answer:
            component.startup.state = StartupState.ACTIVE
        else:
            component.fail(f"isServiceOkay returned {answer!r:.60}.", state=StartupState.NOT_ACTIVE)


@cache
def _open_once(package: Package) -> OpenedPackage:
    return open_package(package)


def _load_class(launch: Launch, startup: Startup) -> Any:
    """Returns the launch's class, and notes its version as soon as any is known."""
    os.chdir(launch.folder)
    opened = _open_once(launch.package)
    startup.version, startup.build_date = version_of(opened)
    if opened.requirements.blocks_start:
        raise AdminError(f"{launch.package.title}: {opened.requirements.problem}")
    cls = _find_class(opened, launch)
    startup.version, startup.build_date = version_of(opened, cls.__module__)
    return cls


def _find_class(opened: OpenedPackage, launch: Launch) -> Any:
    if opened.jar:
        return opened.jar.class_for(launch)
    module, _, name = launch.class_name.rpartition(".")
    if launch.package == BUILTIN:
        hooks = opened.importer.load(opened.modules[0])
        return hooks.class_named(name)
    # Its own module alone is tried first, since another one of the package may be broken, or hang.
    if any(is_within(module, each) for each in opened.modules):
        found = getattr(opened.importer.load(module), name, None)
        if isinstance(found, type):
            return found
    return _search_all_modules(opened, launch)


def _search_all_modules(opened: OpenedPackage, launch: Launch) -> type:
    # This brings in lxml, for which each child's start would wait, and is seldom needed.
    from admin_gui.packages.loading import discovery

    modules = {}
    errors = []
    for name in opened.modules:
        try:
            modules[name] = opened.importer.load(name)
        except Exception as error:
            errors.append(error)
    for cls in discovery.find_classes(opened, modules):
        if isinstance(cls, type) and discovery.class_name(opened, cls) == launch.class_name:
            return cls
    if errors:
        raise errors[0]
    raise AdminError(f"{launch.package.title} has no class {launch.class_name}.")


def _read_metadata(component: HostedComponent) -> None:
    """Notes the type's name, its parameters and columns, and the secrets in them."""
    launch = component.launch
    component.startup.type = metadata_query.type_name(component.instance)
    component.layout = metadata_query.parameters(component.instance)
    component.columns = metadata_query.columns(component.instance)
    parameters = list(flatten(component.layout))
    properties = Table("properties", "Properties", component.columns)
    renamed_settings.carry_over(launch, parameters, properties.columns)
    component.secrets += _secrets(parameters, launch.parameters)
    component.secrets += _secrets([properties], {properties.key: launch.property_rows})


def _typed_parameters(component: HostedComponent) -> dict[str, Any]:
    """Returns the values for `setParameter`, after verifying the property table."""
    launch = component.launch
    values = typed_values(component.layout, launch.parameters, launch.folder)
    properties = Table("properties", "Properties", component.columns)
    try:
        if properties.columns:
            properties.value(launch.property_rows, launch.folder)
    except InvalidValue as error:
        raise InvalidValue(f"Property table: {error}") from None
    return values


def give_attributes(component: HostedComponent, values: dict[str, Any], *, checking: bool) -> None:
    """Gives the instance the attributes of a `Component`, whether or not it derives from that."""
    launch = component.launch
    instance = component.instance
    attributes = {
        "name": launch.name,
        "parameters": values,
        "checking": checking,
        "ran_before_upgrade": launch.ran_before_upgrade,
        "environment_folder": launch.folder,
        "properties_path": launch.properties_path,
        "property_rows": launch.property_rows,
    }
    if launch.kind == Kind.SOURCE:
        attributes["stored_parameters"] = launch.parameters
    if getattr(instance, "uses_java", False) is True:
        # Few types need it, and each child would wait for the import.
        from admin_gui.packages.java.library_access import LibraryAccess

        attributes["java"] = LibraryAccess(launch)
    has_own_warn = getattr(type(instance), "warn", None) not in (None, Component.warn)
    if not has_own_warn:
        attributes["warn"] = component.warn
    if not hasattr(instance, "log"):
        attributes["log"] = logging.getLogger(f"{LOGGER}.{type(instance).__name__}")
    give(instance, **attributes)


def _secrets(parameters: Sequence[Parameter], stored: Mapping[str, Stored]) -> Iterator[str]:
    for parameter in parameters:
        value = stored.get(parameter.key, "")
        if parameter.secret:
            yield from texts(value)
        elif parameter.is_table and isinstance(value, list):
            for row in value:
                yield from _secrets(parameter.columns, row)
