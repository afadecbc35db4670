"""Loads: the orders for them, carrying them out, and noticing that a target needs one."""
