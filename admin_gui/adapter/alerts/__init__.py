"""Tells the operator of troubles, with no window open."""
