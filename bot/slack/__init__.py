"""Slack's Web API, and Slack as a destination. It imports no handler."""
