"""Cards, digests and notices, as Block Kit and for the terminal."""
