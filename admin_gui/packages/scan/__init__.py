"""Finding out what a package holds, and remembering that."""
