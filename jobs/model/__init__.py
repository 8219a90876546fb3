"""Plain data, most of which is stored."""
