"""What each make of database does in its own way."""
