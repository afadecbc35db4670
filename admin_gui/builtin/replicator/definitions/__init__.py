"""Reads what a site has at hand to describe a file: FDTs, DDMs and format buffers."""
