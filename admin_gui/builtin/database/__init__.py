"""The Database target."""
