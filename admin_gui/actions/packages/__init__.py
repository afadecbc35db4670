"""Registering packages, installing their requirements, and writing new ones."""
