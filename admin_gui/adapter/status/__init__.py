"""What the adapter tells others of how it runs."""
