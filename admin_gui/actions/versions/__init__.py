"""Comparing and restoring saved versions."""
