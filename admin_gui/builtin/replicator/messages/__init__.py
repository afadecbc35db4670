"""Takes captures and messages apart, into their elements."""
