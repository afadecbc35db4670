"""Makes Kafka clients, asks a cluster about its topics, and explains why it cannot be reached."""

from __future__ import annotations

import logging
import re
import time
from collections.abc import Mapping
from typing import Any

from admin_gui.connections.kafka_settings import configuration
from admin_gui.sdk import AdminError

#: The time limits of the tries of one question. A refusal is noticed between them.
TRIES = (0.5, 1.5, 8.0)
TOPIC_NAME = re.compile(r"(?!\.\.?$)[A-Za-z0-9._-]{1,249}")

_ADVICE = {
    "_AUTHENTICATION": "Check the user name, the password and the mechanism.",
    "_SSL": "Check the CA certificate, the host names in the brokers' certificates, and that the port is one for TLS.",
}


class _Sparing:
    """librdkafka logs each failed try to connect, many times a second. This passes on one such line a minute."""

    def __init__(self, log: logging.Logger) -> None:
        self._log = log
        self._due: dict[str, float] = {}

    def log(self, level: int, _: str, kind: str, client: str, text: str) -> None:
        if time.monotonic() >= self._due.get(kind, 0):
            self._due[kind] = time.monotonic() + (60 if kind in ("FAIL", "ERROR", "REQTMOUT") else 0)
            self._log.log(level, "%s", re.sub(r"^\[thrd:.*?\]: ", "", text))


class Cluster:
    def __init__(self, parameters: Mapping[str, Any], log: logging.Logger, *, may_create: bool = False) -> None:
        from confluent_kafka.admin import AdminClient

        self._parameters, self._log = parameters, _Sparing(log)
        self.servers: str = parameters["servers"].strip()
        #: Known after the first answer.
        self.id = ""
        self._errors: list[Any] = []
        own = {"allow.auto.create.topics": may_create, "log_level": 0, "error_cb": self._errors.append}
        self._admin = self.client(AdminClient, own)

    def client(self, kind: Any, defaults: Mapping[str, Any]) -> Any:
        from confluent_kafka import KafkaException

        try:
            return kind(configuration(self._parameters, {"log_level": 4, "logger": self._log, **defaults}))
        except (KafkaException, TypeError, ValueError) as error:
            cause = error.args[0].str() if isinstance(error, KafkaException) else str(error)
            raise AdminError(f"Kafka's client refuses the settings: {cause.rstrip('.')}. Check them.") from None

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
                if any(error.name() in _ADVICE for error in self._errors) or self._is_refused(seconds):
                    break
            else:
                self.id = metadata.cluster_id or self.servers
                return dict(metadata.topics)
        raise AdminError(self._explanation())

    def _is_refused(self, seconds: float) -> bool:
        return seconds > 1 and any(error.name() == "_ALL_BROKERS_DOWN" for error in self._errors)

    def _explanation(self) -> str:
        causes = [error for error in self._errors if error.name() != "_ALL_BROKERS_DOWN"]
        cause = next((error for error in causes if error.name() in _ADVICE), causes[-1] if causes else None)
        said = re.sub(r" \(after \d+ms in state .*", "", cause.str()) if cause else "no answer"
        advice = "Check the servers, that the brokers are running, and whether they ask for TLS or a login."
        return f"Cannot reach Kafka at {self.servers}: {said}. {_ADVICE.get(cause.name() if cause else '', advice)}"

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

    def ends(self, topic: str, partitions: int) -> list[int]:
        """The offset that each partition's next message will get."""
        from confluent_kafka import IsolationLevel, KafkaException, TopicPartition
        from confluent_kafka.admin import OffsetSpec

        asked = {TopicPartition(topic, number): OffsetSpec.latest() for number in range(partitions)}
        answers = self._admin.list_offsets(
            asked, isolation_level=IsolationLevel.READ_UNCOMMITTED, request_timeout=sum(TRIES)
        )
        try:
            return [answers[partition].result().offset for partition in asked]
        except KafkaException as error:
            raise AdminError(
                f"Kafka at {self.servers} does not say where {topic} ends: {error.args[0].str()}."
            ) from None

    def close(self) -> None:
        self._admin = None
