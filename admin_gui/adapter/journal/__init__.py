"""The journal: events in the order of their commits, and each source's and target's place there."""
