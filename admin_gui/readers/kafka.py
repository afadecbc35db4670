"""The built-in source that reads Kafka topics."""

from __future__ import annotations

from admin_gui.connections.kafka_settings import kafka_parameters
from admin_gui.sdk import AbstractReader, Layout, String, key_parameter


class KafkaSource(AbstractReader):
    """Reads our events or Debezium's from Kafka topics, and commits offsets only for what the journal holds."""

    libraries = ("confluent_kafka",)

    def getTargetTypeName(self) -> str:
        return "Kafka"

    def getMetadata(self) -> Layout:
        return kafka_parameters(
            String("topic", "Topics", required=True, help="Names, with commas between."), key_parameter()
        )
