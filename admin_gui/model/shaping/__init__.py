"""A target's filter and mapping as settings: their rows, their conditions and their faults."""
