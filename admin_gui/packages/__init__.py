"""Finds, scans, loads and checks packages, whose code runs only in child processes.

A folder imports only those after it: `scan`, `loading`, `java`, `requirements`, `process`.
"""
