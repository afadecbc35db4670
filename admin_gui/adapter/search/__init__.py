"""Finds events and records, and tells what each target did with an event."""
