"""Makes a provider's connection factory from the source's parameters."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from admin_gui.builtin.jms.parameters import SETTINGS_LABEL, Provider
from admin_gui.sdk import AdminError
from admin_gui.sdk.java import Java, JavaError

_API_PACKAGES = ("javax.jms", "jakarta.jms")
_ACTIVEMQ_FACTORY = "org.apache.activemq.ActiveMQConnectionFactory"
#: The first that the site's jars have is used.
_FACTORY_CLASSES = {
    Provider.IBM_MQ: (
        "com.ibm.mq.jms.MQConnectionFactory",
        "com.ibm.mq.jakarta.jms.MQConnectionFactory",
    ),
    Provider.ACTIVEMQ: (_ACTIVEMQ_FACTORY,),
}
_JARS = {
    Provider.IBM_MQ: "com.ibm.mq.allclient.jar with the jars that come with it",
    Provider.ACTIVEMQ: "activemq-client.jar with the jars that it needs",
    Provider.OTHER: "the provider's client jars",
}
#: IBM's WMQ_CM_CLIENT: over the network, and not through the memory of this machine.
_IBM_CLIENT_TRANSPORT = "1"


class Setting(NamedTuple):
    """One property of a connection factory."""

    name: str
    value: str
    #: Where the operator has typed it, for an error.
    place: str


class Factory(NamedTuple):
    """A connection factory that is ready, and the package of the JMS interfaces that it uses."""

    instance: Any
    api_package: str


def factory_settings(parameters: Mapping[str, Any]) -> list[Setting]:
    """Returns the settings from the provider's own fields, and then those of the table."""
    settings = []
    if parameters["provider"] == Provider.IBM_MQ:
        settings = [
            Setting("transportType", _IBM_CLIENT_TRANSPORT, "Provider"),
            Setting("hostName", parameters["host"].strip(), "Host"),
            Setting("port", str(parameters["port"]), "Port"),
            Setting("queueManager", (parameters["queueManager"] or "").strip(), "Queue manager"),
            Setting("channel", parameters["channel"].strip(), "Channel"),
            Setting(
                "SSLCipherSuite", (parameters["cipherSuite"] or "").strip(), "TLS cipher suite"
            ),
        ]
    elif parameters["provider"] == Provider.ACTIVEMQ:
        settings = [Setting("brokerURL", parameters["url"].strip(), "Broker URL")]
    settings = [setting for setting in settings if setting.value]
    for number, row in enumerate(parameters["settings"], 1):
        value = row["secret"] or (row["value"] or "").strip()
        settings.append(Setting(row["name"].strip(), value, f"{SETTINGS_LABEL}, row {number}"))
    return settings


def make_factory(java: Java, parameters: Mapping[str, Any]) -> Factory:
    """Returns the factory with all its settings. It connects to nothing."""
    factory_class = _find_factory_class(java, parameters)
    api_package = _api_package_of(java, factory_class)
    with java.calling():
        instance = factory_class()
    for setting in factory_settings(parameters):
        try:
            with java.calling():
                _set_property(instance, setting)
        except JavaError as error:
            raise AdminError(f"{setting.place}: {error}") from None
    _protect_activemq_messages(java, instance)
    return Factory(instance, api_package)


def _find_factory_class(java: Java, parameters: Mapping[str, Any]) -> Any:
    provider = Provider(parameters["provider"])
    if not java.library_folder:
        raise AdminError(
            "The environment's settings name no Java library folder (javaLibraries). "
            f"Name one, and put {_JARS[provider]} in it."
        )
    names = _FACTORY_CLASSES.get(provider) or [parameters["factory"].strip()]
    for name in names:
        found = java.find_class(name)
        if found is not None:
            return found
    raise AdminError(
        f"No jar in {java.library_folder} has the class {names[0]}. Put {_JARS[provider]} there."
    )


def _api_package_of(java: Java, factory_class: Any) -> str:
    for package in _API_PACKAGES:
        interface = java.find_class(f"{package}.ConnectionFactory")
        if interface is not None and issubclass(factory_class, interface):
            return package
    raise AdminError(
        f"Connection factory (factory): {factory_class.class_.getName()} does not implement "
        "ConnectionFactory of javax.jms or jakarta.jms."
    )


def _protect_activemq_messages(java: Java, instance: Any) -> None:
    """Overrides those defaults of ActiveMQ's client with which events could be lost."""
    activemq_factory = java.find_class(_ACTIVEMQ_FACTORY)
    if activemq_factory is None or not isinstance(instance, activemq_factory):
        return
    with java.calling():
        # Or the seventh restart at one message would move it to the dead-letter queue.
        instance.getRedeliveryPolicy().setMaximumRedeliveries(-1)
        # Or a second consumer would take every other part of a transaction.
        instance.setExclusiveConsumer(True)


def _parse_boolean(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise ValueError(text)
    return text.lower() == "true"


def _parse_int(text: str) -> int:
    number = int(text)
    if not -(2**31) <= number < 2**31:
        raise ValueError(text)
    return number


def _parse_long(text: str) -> int:
    number = int(text)
    if not -(2**63) <= number < 2**63:
        raise ValueError(text)
    return number


class _ValueType(NamedTuple):
    parse: Callable[[str], object]
    words: str


#: By the Java type that a setter takes. Of several setters of one name, the earliest here is used.
_VALUE_TYPES = {
    "java.lang.String": _ValueType(str, "text"),
    "int": _ValueType(_parse_int, "a whole number"),
    "java.lang.Integer": _ValueType(_parse_int, "a whole number"),
    "long": _ValueType(_parse_long, "a whole number"),
    "java.lang.Long": _ValueType(_parse_long, "a whole number"),
    "boolean": _ValueType(_parse_boolean, "true or false"),
    "java.lang.Boolean": _ValueType(_parse_boolean, "true or false"),
    "double": _ValueType(float, "a number"),
}


class _Setter(NamedTuple):
    method_name: str
    value_type: _ValueType


def _setters_of(instance: Any) -> dict[str, _Setter]:
    """Returns the setters that take a plain value, by their property's name in lower case."""
    methods = [
        (str(method.getName()), str(method.getParameterTypes()[0].getName()))
        for method in instance.getClass().getMethods()
        if method.getParameterCount() == 1
    ]
    setters: dict[str, _Setter] = {}
    for wanted_type, value_type in _VALUE_TYPES.items():
        for name, type_name in methods:
            if name.startswith("set") and type_name == wanted_type:
                setters.setdefault(name.removeprefix("set").lower(), _Setter(name, value_type))
    return setters


def _set_property(instance: Any, setting: Setting) -> None:
    setters = _setters_of(instance)
    setter = setters.get(setting.name.lower())
    if setter is None:
        class_name = instance.getClass().getSimpleName()
        message = f"{setting.place}: {class_name} has no setting {setting.name}."
        for similar in difflib.get_close_matches(setting.name.lower(), setters, n=1):
            message += f" Did you mean {setters[similar].method_name.removeprefix('set')}?"
        raise AdminError(message)
    try:
        value = setter.value_type.parse(setting.value)
    except ValueError:
        raise AdminError(
            f"{setting.place}: {setting.name} takes {setter.value_type.words}."
        ) from None
    getattr(instance, setter.method_name)(value)
