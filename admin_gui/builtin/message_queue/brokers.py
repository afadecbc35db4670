"""The makes of STOMP broker, and where they differ."""

from __future__ import annotations

from enum import Enum


class Broker(Enum):
    """Each value is how that make begins its name when it lets a client in."""

    ACTIVEMQ = "ActiveMQ/"
    ARTEMIS = "ActiveMQ-Artemis/"
    RABBITMQ = "RabbitMQ/"
    OTHER = ""

    @classmethod
    def of(cls, server: str) -> Broker:
        return next(broker for broker in cls if server.startswith(broker.value))

    @property
    def has_transactions(self) -> bool:
        """Whether it answers each frame of a transaction at once, and holds all of it when it confirms the commit.

        RabbitMQ only begins to take the messages at the commit, and confirms each on its own after that.
        """
        return self in (Broker.ACTIVEMQ, Broker.ARTEMIS)

    @property
    def has_stable_ids(self) -> bool:
        """Whether a message that it sends again is sure to have the same id."""
        return self is Broker.ACTIVEMQ
