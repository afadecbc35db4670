"""The service's calls, a module for each group.

A call loads what it needs and hands over to `actions`.
"""
