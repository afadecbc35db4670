"""Writes a whole batch in one transaction, with the SQL before and after a run."""
