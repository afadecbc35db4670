"""Checking, trying, starting and stopping."""
