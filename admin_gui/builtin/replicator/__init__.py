"""Reads the Event Replicator's binary messages, for every built-in source."""
