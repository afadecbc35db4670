"""Inspect, which tells what is in a capture of the replicator's messages."""
