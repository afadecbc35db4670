"""Reads the URL, and holds the connection to the database."""
