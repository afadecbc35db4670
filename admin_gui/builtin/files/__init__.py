"""The Files target."""
