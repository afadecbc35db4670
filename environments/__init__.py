"""What a new environment is copied from."""
