"""An environment's settings, joined with the types in its packages."""
