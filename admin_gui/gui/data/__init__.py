"""The Data tab of a target's editor."""
