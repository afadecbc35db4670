"""The built-in target that writes to Kafka topics."""

from __future__ import annotations

from admin_gui.connections.batches import batch_parameters
from admin_gui.connections.kafka_settings import kafka_parameters
from admin_gui.sdk import AbstractTarget, Layout, String


class Kafka(AbstractTarget):
    """Writes each file's events to a Kafka topic, keyed by the record's key."""

    libraries = ("confluent_kafka",)

    def getMetadata(self) -> Layout:
        topic = String("topic", "Topic", default="{file}", required=True, help="{file} stands for the file's name.")
        return kafka_parameters(topic, batch_parameters(10_000))
