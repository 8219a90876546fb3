"""Find what moved on GitHub, read it, and save the result."""
