"""The kept records: the latest record for each key, folded from the journal's events."""
