"""Makes Kafka clients, asks a cluster about its topics, and explains why it cannot be reached."""

from __future__ import annotations

import logging
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from admin_gui.builtin.connections import plain_login
from admin_gui.builtin.connections.plain_login import guard_plain_login
from admin_gui.builtin.connections.tls import USE_TLS
from admin_gui.builtin.kafka.barriers import Partition
from admin_gui.builtin.kafka.parameters import configuration, hosts_of, sends_password_in_plain
from admin_gui.sdk import AdminError, LoginRefused

if TYPE_CHECKING:
    from admin_gui.sdk.component import Component

#: The time limits of the tries of one question. A refusal is noticed between them.
TRIES = (0.5, 1.5, 8.0)
TOPIC_NAME = re.compile(r"(?!\.\.?$)[A-Za-z0-9._-]{1,249}")

#: librdkafka would try a refused login again many times a second, until the refusal is noticed.
_LOGIN_BACKOFF_MS = 2000

_ADVICE = {
    "_AUTHENTICATION": "Check the user name, the password and the mechanism.",
    "_SSL": (
        "Check the CA certificate, the host names and dates in the brokers' certificates, the client certificate if "
        "they ask for one, and that the port is one for TLS."
    ),
}


class _Sparing:
    """librdkafka logs each failed try to connect, many times a second. This passes on one such line a minute."""

    def __init__(self, log: logging.Logger) -> None:
        self._log = log
        self._due: dict[str, float] = {}

    def log(self, level: int, _: str, kind: str, client: str, text: str) -> None:
        if time.monotonic() >= self._due.get(kind, 0):
            self._due[kind] = time.monotonic() + (
                60 if kind in ("FAIL", "ERROR", "REQTMOUT") else 0
            )
            self._log.log(level, "%s", re.sub(r"^\[thrd:.*?\]: ", "", text))


class Cluster:
    def __init__(self, owner: Component, *, may_create: bool = False) -> None:
        from confluent_kafka.admin import AdminClient

        self._owner = owner
        self._parameters = owner.parameters
        self._log = _Sparing(owner.log)
        self.servers: str = self._parameters["servers"].strip()
        settings = configuration(self._parameters, {})
        self._has_login = str(settings["security.protocol"]).lower().startswith("sasl")
        self._is_unguarded = sends_password_in_plain(settings)
        self._guard_password(hosts_of(self.servers))
        token_url = urlsplit(settings.get("sasl.oauthbearer.token.endpoint.url", ""))
        if token_url.scheme == "http":
            guard_plain_login(
                owner, [token_url.hostname or ""], "Use an https:// URL for the token endpoint"
            )
        self._has_controller = False
        self._refused_login: LoginRefused | None = None
        #: Known after the first answer.
        self.id = ""
        self._errors: list[Any] = []
        own = {
            "allow.auto.create.topics": may_create,
            "log_level": 0,
            "error_cb": self._errors.append,
        }
        self._admin = self.client(AdminClient, own)

    def _guard_password(self, hosts: Iterable[str]) -> None:
        others = [host for host in hosts if not plain_login.is_this_machine(host)]
        if self._is_unguarded and others:
            guard_plain_login(self._owner, others, USE_TLS)
            self._is_unguarded = False  # it is allowed, or has been warned of

    def client(self, kind: Any, defaults: Mapping[str, Any]) -> Any:
        from confluent_kafka import KafkaException

        common: dict[str, Any] = {"log_level": 4, "logger": self._log}
        if self._has_login and not any(
            row["name"].startswith("reconnect.") for row in self._parameters["settings"]
        ):
            common["reconnect.backoff.ms"] = _LOGIN_BACKOFF_MS
        try:
            return kind(configuration(self._parameters, {**common, **defaults}))
        except (KafkaException, TypeError, ValueError) as error:
            cause = error.args[0].str() if isinstance(error, KafkaException) else str(error)
            raise AdminError(
                f"Kafka's client refuses the settings: {cause.rstrip('.')}. Check them."
            ) from None

    def topics(self, name: str | None = None) -> dict[str, Any]:
        """The metadata of one topic, or of all that the user may see."""
        from confluent_kafka import KafkaException

        self._admin.poll(0)
        if self.id:
            self._errors.clear()  # they are old
        for seconds in TRIES:
            try:
                metadata = self._admin.list_topics(name, timeout=seconds)
            except KafkaException:
                self._admin.poll(0)
                if any(error.name() in _ADVICE for error in self._errors) or self._is_refused(
                    seconds
                ):
                    break
            else:
                # The servers that were named may be this machine, and tell of brokers on others.
                self._guard_password(broker.host for broker in metadata.brokers.values())
                self._has_controller = metadata.controller_id in metadata.brokers
                self.id = metadata.cluster_id or self.servers
                return dict(metadata.topics)
        raise self._failure()

    def _is_refused(self, seconds: float) -> bool:
        return seconds > 1 and any(error.name() == "_ALL_BROKERS_DOWN" for error in self._errors)

    def _failure(self) -> AdminError:
        causes = [error for error in self._errors if error.name() != "_ALL_BROKERS_DOWN"]
        cause = next(
            (error for error in causes if error.name() in _ADVICE), causes[-1] if causes else None
        )
        if cause and cause.name() == "_AUTHENTICATION":
            return self._login_refusal(cause)
        said = _words_of(cause) if cause else "no answer"
        advice = "Check the servers, that the brokers are running, and whether they ask for TLS or a login."
        if cause:
            advice = _ADVICE.get(cause.name(), advice)
        return AdminError(f"Cannot reach Kafka at {self.servers}: {said}. {advice}")

    def _login_refusal(self, error: Any) -> LoginRefused:
        return LoginRefused(
            f"Kafka at {self.servers} refused the login: {_words_of(error)}. {_ADVICE[error.name()]}"
        )

    def note_error(self, error: Any) -> None:
        """Takes the errors of a producer or a consumer, which logs in again by itself on each new connection."""
        if error.name() == "_AUTHENTICATION":
            self._refused_login = self._login_refusal(error)

    def raise_refused_login(self) -> None:
        if self._refused_login:
            raise self._refused_login

    def partitions(self, topic: str, *, patience: float = 0) -> int:
        """How many a topic has. One that the broker is creating takes a moment, for which `patience` allows."""
        deadline = time.monotonic() + patience
        while (found := self.topics(topic)[topic]).error or not found.partitions:
            if time.monotonic() >= deadline:
                raise AdminError(
                    f"Kafka at {self.servers} has no topic {topic} for this user: "
                    f"{found.error.str() if found.error else 'no partitions'}. Create it, or check the user's rights."
                )
            time.sleep(0.2)
        return len(found.partitions)

    def end_offsets(self, partitions: Sequence[Partition]) -> dict[Partition, int]:
        """Returns the offset that each partition's next message will get."""
        from confluent_kafka.admin import OffsetSpec

        return self._offsets(partitions, OffsetSpec.latest())

    def oldest_offsets(self, partitions: Sequence[Partition]) -> dict[Partition, int]:
        """Returns the offset before which each partition has nothing left."""
        from confluent_kafka.admin import OffsetSpec

        return self._offsets(partitions, OffsetSpec.earliest())

    def _offsets(self, partitions: Sequence[Partition], which: Any) -> dict[Partition, int]:
        from confluent_kafka import IsolationLevel, KafkaException, TopicPartition

        if not partitions:
            return {}
        asked = {TopicPartition(*partition): which for partition in partitions}
        answers = self._admin.list_offsets(
            asked, isolation_level=IsolationLevel.READ_UNCOMMITTED, request_timeout=sum(TRIES)
        )
        offsets = {}
        for each in asked:
            try:
                offsets[each.topic, each.partition] = answers[each].result().offset
            except KafkaException as error:
                raise AdminError(
                    f"Kafka at {self.servers} does not give the offsets of {each.topic}: {error.args[0].str()}."
                ) from None
        return offsets

    def topic_ids(self, topics: set[str]) -> dict[str, str]:
        """Returns the id of each topic that has one. Brokers before Kafka 2.8 give none."""
        from confluent_kafka import KafkaException, TopicCollection

        if (
            not topics or not self._has_controller
        ):  # the question goes to the controller, and would wait for one
            return {}
        ids = {}
        answers = self._admin.describe_topics(
            TopicCollection(list(topics)), request_timeout=sum(TRIES)
        )
        for topic, answer in answers.items():
            try:
                found = answer.result().topic_id
            except KafkaException as error:
                raise AdminError(
                    f"Kafka at {self.servers} does not describe {topic}: {error.args[0].str()}."
                ) from None
            if found and (found.get_most_significant_bits() or found.get_least_significant_bits()):
                ids[topic] = str(found)
        return ids

    def close(self) -> None:
        self._admin = None


def _words_of(error: Any) -> str:
    return re.sub(r" \(after \d+ms in state .*", "", error.str())
