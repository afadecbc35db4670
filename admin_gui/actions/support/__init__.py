"""What an operator hands to support."""
