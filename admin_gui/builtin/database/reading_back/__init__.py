"""Reads the tables back, and compares them with the records that they should hold."""
