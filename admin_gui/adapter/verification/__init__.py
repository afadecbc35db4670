"""Verify Data: compares a mirror with the kept records, and remembers what it has found."""
