"""The tree of environments."""
