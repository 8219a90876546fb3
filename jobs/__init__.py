"""Work on a clock. Nothing here knows Slack's API or markup."""
