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
from admin_gui.builtin.connections.tls import USE_TLS, tls_context
from admin_gui.builtin.kafka.barriers import Partition
from admin_gui.builtin.kafka.configuration import configuration, hosts_of, sends_password_in_plain
from admin_gui.sdk import AdminError, LoginRefused

if TYPE_CHECKING:
    from admin_gui.sdk.component import Component

#: The time limits of the tries of one question. A refusal is noticed between them.
TRIES = (0.5, 1.5, 8.0)
TOPIC_NAME = re.compile(r"(?!\.\.?$)[A-Za-z0-9._-]{1,249}")

#: librdkafka would try a refused login again many times a second, until the refusal is noticed.
_LOGIN_BACKOFF_MS = 2000

#: The kinds of line that librdkafka logs at each failed try to connect.
_REPEATED_LINES = ("FAIL", "ERROR", "REQTMOUT")

#: By librdkafka's name for an error that another try will not mend.
_ADVICE = {
    "_AUTHENTICATION": "Check the user name, the password and the mechanism.",
    "_SSL": (
        "Check the CA certificate, the host names and dates in the brokers' certificates, "
        "the client certificate if they ask for one, and that the port is one for TLS."
    ),
}


_GENERAL_ADVICE = (
    "Check the servers, that the brokers are running, and whether they ask for TLS or a login."
)


class _ThrottledLog:
    """Passes on librdkafka's lines, but of those that it repeats only one a minute."""

    def __init__(self, log: logging.Logger) -> None:
        self._log = log
        self._due: dict[str, float] = {}

    def log(self, level: int, _: str, kind: str, client: str, text: str) -> None:
        """Takes a line as the client gives it to a logger."""
        if time.monotonic() < self._due.get(kind, 0):
            return
        if kind in _REPEATED_LINES:
            self._due[kind] = time.monotonic() + 60
        self._log.log(level, "%s", re.sub(r"^\[thrd:.*?\]: ", "", text))


class Cluster:
    """The Kafka cluster of one source or target."""

    def __init__(self, owner: Component, *, may_create: bool = False) -> None:
        from confluent_kafka.admin import AdminClient

        self._owner = owner
        self._parameters = owner.parameters
        self._log = _ThrottledLog(owner.log)
        self.servers: str = self._parameters["servers"].strip()
        if self._parameters["tls"]:
            tls_context(self._parameters)  # for its account of a file that cannot be used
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
        """Makes a client of this class. The operator's further settings override `defaults`."""
        from confluent_kafka import KafkaException

        common: dict[str, Any] = {"log_level": 4, "logger": self._log}
        rows = self._parameters["settings"]
        has_own_backoff = any(row["name"].startswith("reconnect.") for row in rows)
        if self._has_login and not has_own_backoff:
            common["reconnect.backoff.ms"] = _LOGIN_BACKOFF_MS
        try:
            return kind(configuration(self._parameters, {**common, **defaults}))
        except KafkaException as error:
            cause = cause_of(error)
        except (TypeError, ValueError) as error:
            cause = str(error)
        raise AdminError(f"Kafka's client refuses the settings: {cause.rstrip('.')}. Check them.")

    def topics(self, name: str | None = None) -> dict[str, Any]:
        """Returns the metadata of one topic, or of all that the user may see."""
        from confluent_kafka import KafkaException

        self._admin.poll(0)
        if self.id:
            self._errors.clear()  # they are old
        for seconds in TRIES:
            try:
                metadata = self._admin.list_topics(name, timeout=seconds)
            except KafkaException:
                self._admin.poll(0)
                if self._is_hopeless(seconds):
                    break
            else:
                # The servers that were named may be this machine, and tell of brokers on others.
                self._guard_password(broker.host for broker in metadata.brokers.values())
                self._has_controller = metadata.controller_id in metadata.brokers
                self.id = metadata.cluster_id or self.servers
                return dict(metadata.topics)
        raise self._failure()

    def _is_hopeless(self, seconds: float) -> bool:
        """Tells whether a try of so many seconds has shown that a longer one would fail too."""
        names = {error.name() for error in self._errors}
        if names & _ADVICE.keys():
            return True
        return seconds > 1 and "_ALL_BROKERS_DOWN" in names

    def _failure(self) -> AdminError:
        failure = f"Cannot reach Kafka at {self.servers}"
        causes = [error for error in self._errors if error.name() != "_ALL_BROKERS_DOWN"]
        if not causes:
            return AdminError(f"{failure}: no answer. {_GENERAL_ADVICE}")
        lasting = [error for error in causes if error.name() in _ADVICE]
        cause = lasting[0] if lasting else causes[-1]
        if cause.name() == "_AUTHENTICATION":
            return self._login_refusal(cause)
        advice = _ADVICE.get(cause.name(), _GENERAL_ADVICE)
        return AdminError(f"{failure}: {_words_of(cause)}. {advice}")

    def _login_refusal(self, error: Any) -> LoginRefused:
        cause = _words_of(error)
        advice = _ADVICE[error.name()]
        return LoginRefused(f"Kafka at {self.servers} refused the login: {cause}. {advice}")

    def note_error(self, error: Any) -> None:
        """Takes an error of a producer or a consumer, which logs in again on each connection."""
        if error.name() == "_AUTHENTICATION":
            self._refused_login = self._login_refusal(error)

    def raise_refused_login(self) -> None:
        """Raises `LoginRefused` if a producer or a consumer has been refused."""
        if self._refused_login:
            raise self._refused_login

    def partition_count(self, topic: str, *, patience: float = 0) -> int:
        """Returns how many partitions a topic has.

        `patience` is the seconds to wait for one that the broker is still creating.
        """
        deadline = time.monotonic() + patience
        while True:
            found = self.topics(topic)[topic]
            if found.partitions and not found.error:
                return len(found.partitions)
            if time.monotonic() >= deadline:
                cause = found.error.str() if found.error else "no partitions"
                raise AdminError(
                    f"Kafka at {self.servers} has no topic {topic} for this user: {cause}. "
                    "Create it, or check the user's rights."
                )
            time.sleep(0.2)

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
                    f"Kafka at {self.servers} does not give the offsets of {each.topic}: "
                    f"{cause_of(error)}."
                ) from None
        return offsets

    def topic_ids(self, topics: set[str]) -> dict[str, str]:
        """Returns the id of each topic that has one. Brokers before Kafka 2.8 give none."""
        from confluent_kafka import KafkaException, TopicCollection

        # The question goes to the controller, and would wait for one.
        if not topics or not self._has_controller:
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
                    f"Kafka at {self.servers} does not describe {topic}: {cause_of(error)}."
                ) from None
            if found and (found.get_most_significant_bits() or found.get_least_significant_bits()):
                ids[topic] = str(found)
        return ids

    def close(self) -> None:
        """Lets go of the connection."""
        self._admin = None


def _words_of(error: Any) -> str:
    return re.sub(r" \(after \d+ms in state .*", "", error.str())


def cause_of(exception: Any) -> str:
    """Returns the words of a `KafkaException`."""
    return str(exception.args[0].str())
