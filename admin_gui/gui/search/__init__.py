"""The parts of the tab Events and Records."""
