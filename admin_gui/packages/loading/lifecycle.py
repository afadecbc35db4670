"""Makes, starts and closes one target or source, in the child. What the package raises becomes a `Startup`."""

from __future__ import annotations

import contextlib
import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cache
from typing import Any

from admin_gui.model.packages import BUILTIN, Package
from admin_gui.model.references import texts
from admin_gui.model.startup import Startup, StartupState, VerifyStep
from admin_gui.packages.launch import Launch
from admin_gui.packages.loading import failures, metadata_query, renamed_settings
from admin_gui.packages.loading.importer import is_within
from admin_gui.packages.loading.loader import Contents, open_package
from admin_gui.packages.loading.versions import version_of
from admin_gui.sdk.component import Component, LicenseDetails
from admin_gui.sdk.errors import AdminError, InvalidValue
from admin_gui.sdk.metadata import flatten, typed_values
from admin_gui.sdk.parameters import Parameter, Stored, Table
from admin_gui.sdk.reader import ReadContext


@dataclass
class HostedComponent:
    """A target or source, as far as it came. Its `startup` is not masked yet."""

    launch: Launch
    startup: Startup
    #: Told before each call into the package, with the call's name.
    on_step: Callable[[str, HostedComponent], object]
    #: None if the constructor was not reached, or raised.
    instance: Any = None
    #: The one that a source was opened with.
    context: ReadContext = field(default_factory=ReadContext)
    #: The launch's secrets, and whatever else stands in a secret field.
    secrets: list[str] = field(default_factory=list)
    #: What the package raised first.
    error: BaseException | None = None
    #: What it has said with `warn`, and who is told of each such text as it comes.
    warnings: list[str] = field(default_factory=list)
    on_warning: Callable[[str], object] = lambda text: None

    def warn(self, text: str) -> None:
        """Take a lasting warning from the package, once."""
        text = str(text)
        if text not in self.warnings:
            self.warnings.append(text)
            logging.getLogger("target_adapter").warning("%s", text)
            self.on_warning(text)

    def fail(
        self, reason: str, traceback: str = "", state: StartupState = StartupState.FAILED
    ) -> None:
        """The first failure is the one that is kept; later ones tend to follow from it."""
        if not self.startup.reason:
            self.startup.state, self.startup.reason, self.startup.traceback = (
                state,
                reason,
                traceback,
            )

    @contextlib.contextmanager
    def step(self, name: str, state: StartupState = StartupState.FAILED) -> Iterator[None]:
        self.on_step(name, self)
        try:
            yield
        except BaseException as error:
            self.error = self.error or error
            self.fail(failures.reason(error, name), failures.traceback_text(error), state)


def make(
    launch: Launch,
    *,
    checking: bool = False,
    on_step: Callable[[str, HostedComponent], object] = lambda *_: None,
    on_warning: Callable[[str], object] = lambda text: None,
) -> HostedComponent:
    """Load, construct and call `setParameter`. On failure `startup.reason` is set. Follow with `close` either way."""
    made = HostedComponent(
        launch, launch.first_startup(), on_step, secrets=list(launch.secrets), on_warning=on_warning
    )
    startup = made.startup
    with made.step("Starting Java" if launch.package.is_jar else "Import"):
        os.chdir(launch.folder)
        contents = _contents(launch.package)
        startup.version, startup.build_date = version_of(contents)
        if contents.needs.is_binding:
            raise AdminError(f"{launch.package.title}: {contents.needs.problem}")
        cls = _find_class(contents, launch)
        startup.version, startup.build_date = version_of(contents, cls.__module__)
    if not startup.reason:
        with made.step("The constructor"):
            made.instance = cls()
    if not startup.reason:
        with made.step("Reading the metadata"):
            startup.type = metadata_query.type_name(made.instance)
            values = _prepare(made, checking)
    if not startup.reason:
        with made.step("setParameter"):
            made.instance.setParameter(launch.name, values)
    return made


def start(made: HostedComponent) -> Startup:
    """Open a source, and ask for the state and the licence."""
    startup, instance = made.startup, made.instance
    if startup.reason:
        return startup
    if made.launch.kind == "source":
        with made.step("open"):
            instance.open(made.context)
        if made.context.error is not None:
            made.fail(str(made.context.error) or "open set an error with no message.")
    if not startup.reason:
        with made.step("isServiceOkay", StartupState.NOT_ACTIVE):
            if okay := instance.isServiceOkay():
                startup.state = StartupState.ACTIVE
            else:
                made.fail(f"isServiceOkay returned {okay!r:.60}.", state=StartupState.NOT_ACTIVE)
    if hasattr(instance, "license_details"):
        with made.step("license_details"):
            startup.license = _license_texts(instance.license_details())
    return startup


def verify(made: HostedComponent) -> None:
    """For Check and Test: go through the steps of `verify`, up to the first that fails."""
    if made.startup.reason or not hasattr(made.instance, "verify"):
        return
    with made.step("verify", StartupState.NOT_ACTIVE):
        for name, is_okay, explanation in made.instance.verify() or ():
            made.startup.steps.append(VerifyStep(str(name), bool(is_okay), str(explanation)))
            made.on_step("verify", made)
            if not is_okay:
                made.fail(str(explanation) or f"{name} failed.", state=StartupState.NOT_ACTIVE)
                return


def close(made: HostedComponent) -> None:
    """Close the instance, once, however far it came."""
    instance, made.instance = made.instance, None
    if instance is not None:
        with made.step("close"):
            instance.close()


@cache
def _contents(package: Package) -> Contents:
    return open_package(package)


def _find_class(contents: Contents, launch: Launch) -> Any:
    if contents.jar:
        return contents.jar.class_for(launch)
    module, _, name = launch.class_name.rpartition(".")
    if launch.package == BUILTIN:
        return contents.importer.load(contents.modules[0]).class_named(name)
    # Its own module alone, where that will do: another one of the package may be broken, or hang.
    is_inside = any(is_within(module, each) for each in contents.modules)
    if is_inside and isinstance(found := getattr(contents.importer.load(module), name, None), type):
        return found
    from admin_gui.packages.loading import discovery

    modules, errors = {}, []
    for each in contents.modules:
        try:
            modules[each] = contents.importer.load(each)
        except Exception as error:
            errors.append(error)
    for cls in discovery.find_classes(contents, modules):
        if isinstance(cls, type) and discovery.class_name(contents, cls) == launch.class_name:
            return cls
    raise (
        errors[0]
        if errors
        else AdminError(f"{launch.package.title} has no class {launch.class_name}.")
    )


def _prepare(made: HostedComponent, checking: bool) -> dict[str, Any]:
    """Give the instance the attributes of a `Component`, and return its typed values."""
    launch, instance = made.launch, made.instance
    layout = metadata_query.parameters(instance)
    properties = Table("properties", "Properties", metadata_query.columns(instance))
    renamed_settings.carry_over(launch, list(flatten(layout)), properties.columns)
    made.secrets += _secrets(list(flatten(layout)), launch.parameters)
    made.secrets += _secrets([properties], {properties.key: launch.property_rows})
    values = typed_values(layout, launch.parameters, launch.folder)
    try:
        if properties.columns:
            properties.value(launch.property_rows, launch.folder)
    except InvalidValue as error:
        raise InvalidValue(f"Property table: {error}") from None
    attributes = {
        "name": launch.name,
        "parameters": values,
        "checking": checking,
        "ran_before_upgrade": launch.ran_before_upgrade,
        "environment_folder": launch.folder,
        "properties_path": launch.properties_path,
        "property_rows": launch.property_rows,
    }
    if launch.kind == "source":
        attributes["stored_parameters"] = launch.parameters
    if getattr(type(instance), "warn", None) in (None, getattr(Component, "warn", None)):
        attributes["warn"] = made.warn
    if not hasattr(instance, "log"):
        attributes["log"] = logging.getLogger(f"target_adapter.{type(instance).__name__}")
    for name, value in attributes.items():
        # A class with slots, or with a property of the same name, does without.
        with contextlib.suppress(AttributeError):
            setattr(instance, name, value)
    return values


def _secrets(parameters: Sequence[Parameter], stored: Mapping[str, Stored]) -> Iterator[str]:
    for parameter in parameters:
        value = stored.get(parameter.key, "")
        if parameter.secret:
            yield from texts(value)
        elif parameter.is_table and isinstance(value, list):
            for row in value:
                yield from _secrets(parameter.columns, row)


def _license_texts(details: object) -> dict[str, str]:
    if isinstance(details, LicenseDetails):
        details = details._asdict()
    if not isinstance(details, Mapping | None):
        raise AdminError(
            f"license_details must return LicenseDetails, a dict or None, not {type(details).__name__}."
        )
    given = {
        key: value for key, value in (details or {}).items() if value is not None and value != ""
    }
    for key in given.keys() - set(LicenseDetails._fields):
        raise AdminError(
            f'license_details: "{key}" is not one of {", ".join(LicenseDetails._fields)}.'
        )
    if (end := given.get("expiration_date")) is not None:
        try:
            given["expiration_date"] = end.date() if isinstance(end, datetime) else _date(str(end))
        except ValueError:
            raise AdminError(
                f"license_details: the expiration_date {end!r:.60} is not a date."
            ) from None
    return {key: str(value) for key, value in given.items()}


def _date(text: str) -> date:
    return date.fromisoformat(text.replace("/", "-"))
