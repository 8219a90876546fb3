"""One handler for each `/gtp` verb. Slash commands, mentions, DMs and buttons all come through here."""
