"""Takes records to new keys, also when keys shift and when events come again."""
