"""Where a relay's events go: a file for each service."""
