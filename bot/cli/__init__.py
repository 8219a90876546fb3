"""The `gtp` command: one file for each subcommand."""
