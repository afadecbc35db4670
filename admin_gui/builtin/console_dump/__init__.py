"""The Console Dump target."""
