"""Holds what each make of database does in its own way. `registry` lists the dialects."""
