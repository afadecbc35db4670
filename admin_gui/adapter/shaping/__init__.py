"""Applies a target's filter and mapping, and leaves its fields out, before it sees an event."""
