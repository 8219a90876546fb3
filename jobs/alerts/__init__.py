"""Decide what is news, and queue it."""
