"""Slack: its Web API, and what it sends to the bot."""
