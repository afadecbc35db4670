"""The makes of STOMP broker, and where they differ."""

from __future__ import annotations

from enum import Enum


class Broker(Enum):
    """A make of broker. Each value is how it begins its name when it lets a client in."""

    ACTIVEMQ = "ActiveMQ/"
    ARTEMIS = "ActiveMQ-Artemis/"
    RABBITMQ = "RabbitMQ/"
    OTHER = ""

    @classmethod
    def of(cls, server: str) -> Broker:
        """Returns the make that the `server` header names."""
        return next(broker for broker in cls if server.startswith(broker.value))

    @property
    def has_transactions(self) -> bool:
        """Tells whether it answers a transaction's frames at once, and holds all at the commit.

        RabbitMQ only begins to take the messages at the commit, and then confirms each on its own.
        """
        return self in (Broker.ACTIVEMQ, Broker.ARTEMIS)

    @property
    def has_stable_ids(self) -> bool:
        """Tells whether a message that it sends again is sure to have the same id."""
        return self is Broker.ACTIVEMQ
