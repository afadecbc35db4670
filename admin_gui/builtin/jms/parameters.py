"""The parameters of the source `JMS` that say which queue it reads, and how to reach it."""

from __future__ import annotations

from enum import StrEnum

from admin_gui.builtin.connections.plain_login import allow_plain_parameter
from admin_gui.sdk import Choice, Group, Layout, Number, String, Table


class Provider(StrEnum):
    """Whose client is used. The usual settings of the first two have fields of their own."""

    IBM_MQ = "ibmmq"
    ACTIVEMQ = "activemq"
    OTHER = "other"


_PROVIDER_LABELS = {
    Provider.IBM_MQ: "IBM MQ",
    Provider.ACTIVEMQ: "ActiveMQ Classic",
    Provider.OTHER: "Another provider",
}
_FOR_IBM_MQ = {"provider": Provider.IBM_MQ.value}
SETTINGS_LABEL = "Settings of the factory"


def queue_parameters() -> Layout:
    """Returns the parameters that name the queue."""
    return [
        Choice(
            "provider",
            "Provider",
            _PROVIDER_LABELS,
            default=Provider.IBM_MQ.value,
            required=True,
            help="Its client jars belong in the Java library folder, "
            "which the environment's settings name.",
        ),
        *_ibm_mq_parameters(),
        String(
            "url",
            "Broker URL",
            required=True,
            per_environment=True,
            destination=True,
            visible_when={"provider": Provider.ACTIVEMQ.value},
            help="Such as ssl://mq1:61617, or tcp://mq1:61616 without TLS.",
        ),
        String(
            "factory",
            "Connection factory",
            required=True,
            visible_when={"provider": Provider.OTHER.value},
            help="The full name of a class that implements ConnectionFactory of javax.jms "
            "or jakarta.jms. The table of settings tells it where the broker is.",
        ),
        String(
            "queue",
            "Queue",
            required=True,
            per_environment=True,
            destination=True,
            help="Its name at the provider, such as ADABAS.EVENTS.",
        ),
    ]


def _ibm_mq_parameters() -> Layout:
    return [
        String(
            "host",
            "Host",
            required=True,
            per_environment=True,
            destination=True,
            visible_when=_FOR_IBM_MQ,
            help="The name or IP address of the queue manager's machine.",
        ),
        Number(
            "port",
            "Port",
            default=1414,
            required=True,
            minimum=1,
            maximum=65535,
            whole=True,
            per_environment=True,
            destination=True,
            visible_when=_FOR_IBM_MQ,
            help="Of the queue manager's listener.",
        ),
        String(
            "queueManager",
            "Queue manager",
            per_environment=True,
            destination=True,
            visible_when=_FOR_IBM_MQ,
            help="Empty: whichever listens at that port.",
        ),
        String(
            "channel",
            "Channel",
            required=True,
            per_environment=True,
            visible_when=_FOR_IBM_MQ,
            help="A server-connection channel, such as ADAPTER.SVRCONN.",
        ),
    ]


def connection_parameters() -> Layout:
    """Returns the parameters of the login, and the table for all else that a factory takes."""
    login = [
        String(
            "username",
            "User name",
            per_environment=True,
            help="Empty if the provider asks for no login.",
        ),
        String("password", "Password", secret=True, help="The user's password."),
        String(
            "cipherSuite",
            "TLS cipher suite",
            per_environment=True,
            visible_when=_FOR_IBM_MQ,
            help="As the channel asks, such as *TLS12ORHIGHER. Empty: no TLS.",
        ),
        allow_plain_parameter("Lets the password go to another machine unencrypted."),
    ]
    columns = [
        String(
            "name",
            "Name",
            required=True,
            help="A property of the factory: clientID for its method setClientID.",
        ),
        String("value", "Value", help="That of a password or another secret is stored encrypted."),
        String(
            "secret", "Secret value", secret=True, help="In the place of Value: stored encrypted."
        ),
    ]
    return [
        Group("Login", login),
        Table(
            "settings",
            SETTINGS_LABEL,
            columns,
            per_environment=True,
            help="They are set in this order, after the fields above.",
        ),
    ]
