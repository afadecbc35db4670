"""The Event File source."""
