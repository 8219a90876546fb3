"""What Slack sends in: commands, clicks, mentions and submissions."""
