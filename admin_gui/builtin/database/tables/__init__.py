"""Finds, creates and widens tables, and remembers which file each belongs to."""
