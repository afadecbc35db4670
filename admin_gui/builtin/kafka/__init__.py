"""The Kafka source and target."""
