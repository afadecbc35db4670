"""What a built-in source and the target of the same protocol share."""
