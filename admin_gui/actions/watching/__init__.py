"""Follows the listed environments as their files and adapters change, for a window."""
