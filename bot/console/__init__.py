"""What the subcommands of `gtp` do."""
