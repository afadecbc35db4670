"""Shows the manual in a window of its own."""
