"""Flattens records, and brings their values to the types of columns. Nothing here runs SQL."""
