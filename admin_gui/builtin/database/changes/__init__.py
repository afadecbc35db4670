"""Turns events into changes, and collapses those of one key. Nothing here runs SQL."""
