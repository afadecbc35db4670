"""Turns an image, which is the bytes of one record, into values."""
