"""The child processes in which sources read and targets are given events."""
