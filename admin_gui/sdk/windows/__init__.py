"""What Windows offers and Python's library does not. Only Windows imports it."""
