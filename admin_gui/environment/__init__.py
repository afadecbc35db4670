"""An environment on disk, and the user's list of environments."""
