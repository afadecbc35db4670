"""An environment's Overview: its flow, its trends and its files."""
