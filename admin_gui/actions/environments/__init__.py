"""Making, copying, promoting and examining whole environments."""
