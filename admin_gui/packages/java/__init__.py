"""Java targets."""
