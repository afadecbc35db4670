"""The editor that is drawn from a list of parameters."""
