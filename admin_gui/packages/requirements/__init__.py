"""The libraries that a package needs."""
