"""Importing go-etl's jobs."""
